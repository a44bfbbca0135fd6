/*
 * @test
 * @summary Bytecode reaches only the packages that are exported to its module, from modules that it reads
 * @library /lib
 * @run main Access
 */

import static support.ClassBuilder.*;

import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class Access {
    private static final ModuleDescriptor LIBRARY = ModuleDescriptor.newModule("library")
            .version("1.2")
            .exports("open")
            .exports("friendly", Set.of("friend"))
            .packages(Set.of("inner"))
            .build();
    private static final ModuleDescriptor FRIEND =
            ModuleDescriptor.newModule("friend").requires("library").exports("friend").build();
    private static final ModuleDescriptor STRANGER = ModuleDescriptor.newModule("stranger").exports("stranger").build();

    /** The three modules in one loader, with a user of the class {@code target} in each of two, and outside them. */
    static class World {
        final MemoryLoader loader;
        final ModuleLayer.Controller controller;

        World(String target) {
            loader = new MemoryLoader(service("open"), service("friendly"), service("inner"),
                    user("friend", target), user("stranger", target), user("unnamed", target));
            Configuration configuration = ModuleLayer.boot().configuration()
                    .resolve(new Finder(LIBRARY, FRIEND, STRANGER), ModuleFinder.of(), Set.of("friend", "stranger"));
            controller = ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
        }

        Module module(String name) {
            return controller.layer().findModule(name).orElseThrow();
        }

        Throwable use(String from) throws Throwable {
            return (Throwable) loader.call(from + ".User", "run");
        }

        void refuses(String from, String reason) {
            Check.contains(reason, Check.thrown(IllegalAccessError.class, () -> use(from)).getMessage());
        }
    }

    public static void main(String[] args) throws Throwable {
        World world = new World("open/Service");
        StackTraceElement frame = world.use("friend").getStackTrace()[0];
        Check.equal("library@1.2/open.Service.run(Unknown Source)", frame.toString());
        Check.equal(world.module("library"), world.loader.loadClass("open.Service").arrayType().getModule());
        world.use("unnamed");
        world.refuses("stranger", "module stranger does not read module library");

        world = new World("friendly/Service");
        world.use("friend");
        world.refuses("unnamed", "module library does not export friendly to unnamed module");

        new World("inner/Service").refuses("friend", "module library does not export inner to module friend");
        new World("jdk/internal/misc/VM").refuses("unnamed", "module java.base does not export jdk.internal.misc");

        world = new World("inner/Service");
        world.controller.addReads(world.module("stranger"), world.module("library"));
        world.controller.addExports(world.module("library"), "inner", world.module("stranger"));
        world.use("stranger");
        world.refuses("friend", "does not export inner");

        MemoryLoader taken = world.loader;
        Configuration again = world.controller.layer().configuration();
        Check.thrown(LayerInstantiationException.class, () -> ModuleLayer.boot().defineModules(again, name -> taken));
    }

    private static ClassBuilder withRun(String name, String code) {
        return new ClassBuilder(61, PUBLIC, name, OBJECT).method(PUBLIC | STATIC, "run", "()Ljava/lang/Object;", code);
    }

    private static ClassBuilder service(String inPackage) {
        return withRun(inPackage + "/Service",
                "new java/lang/Throwable, dup, invokespecial java/lang/Throwable.<init> ()V, areturn");
    }

    private static ClassBuilder user(String inPackage, String target) {
        return withRun(inPackage + "/User", "invokestatic " + target + ".run ()Ljava/lang/Object;, areturn");
    }

    /** Finds modules that have a descriptor and no content. */
    record Finder(ModuleDescriptor... descriptors) implements ModuleFinder {
        @Override
        public Optional<ModuleReference> find(String name) {
            return findAll().stream().filter(module -> module.descriptor().name().equals(name)).findAny();
        }

        @Override
        public Set<ModuleReference> findAll() {
            return Arrays.stream(descriptors).map(Empty::new).collect(Collectors.toSet());
        }
    }

    static class Empty extends ModuleReference {
        Empty(ModuleDescriptor descriptor) {
            super(descriptor, null);
        }

        @Override
        public ModuleReader open() {
            throw new UnsupportedOperationException();
        }
    }
}
