//! The native methods of `jdk.jfr.internal.JVM`. Some releases make them static, so a receiver is passed over.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use bromo_classfile::descriptor;
use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_jfr::{Kind, ticks};
use bromo_layout::{BasicType, BodyId, ClassId, MethodId};
use parking_lot::Mutex;

use super::{event_classes, logging, own_events, recorder, writer};
use crate::{JavaThread, services};

/// The most that any of the methods takes.
type Arguments<'s> = [Value<'s>; 4];
type Native = for<'s> fn(&mut Thread<'s>, Arguments<'s>) -> JavaResult<Value<'s>>;

/// The classes and methods whose frames are left off the top of a stack trace. `None` is any method.
type StackFilter = Vec<(String, Option<String>)>;

static DUMP_PATH: Mutex<String> = Mutex::new(String::new());
/// By their ids.
static STACK_FILTERS: Mutex<Vec<StackFilter>> = Mutex::new(Vec::new());

pub(crate) fn find(method: MethodId) -> Option<NativeCode> {
    let (name, signature) = (str::from_utf8(method.name.bytes()).ok()?, method.descriptor.bytes());
    let types: Vec<_> = descriptor::parameters(signature).map(|parameter| parameter.basic_type).collect();
    let native = for_events(name, types.len()).or_else(|| for_classes(name)).or_else(|| for_recordings(name));
    let native = native.or_else(|| for_settings(name)).or_else(|| for_process(name))?;
    let (has_receiver, result) = (!method.flags().is_static(), descriptor::return_type(signature).basic_type);
    Some(NativeCode::new(move |thread, mut given| {
        if has_receiver {
            given.next_object();
        }
        let mut arguments = [Value::Void; _];
        for (argument, &basic_type) in arguments.iter_mut().zip(&types) {
            *argument = match basic_type {
                BasicType::Reference => given.next_object().into(),
                primitive => Value::primitive(primitive, given.next_bits(primitive)),
            };
        }
        // A method that only reports success does so in some releases, and returns nothing in others.
        native(thread, arguments).map(|value| match (value, result) {
            (Value::Void, BasicType::Boolean) => true.into(),
            (_, BasicType::Void) => Value::Void,
            _ => value,
        })
    }))
}

const DONE: JavaResult<Value> = Ok(Value::Void);

fn number<'s>(value: u64) -> JavaResult<Value<'s>> {
    Ok(Value::Long(value as i64))
}

fn object<'s>(thread: &mut Thread, value: Value<'s>) -> JavaResult<Handle<'s>> {
    value.object().ok_or_else(|| thread.throw_null_pointer())
}

fn class(thread: &mut Thread, value: Value) -> JavaResult<ClassId> {
    value.object().and_then(|mirror| mirror.mirrored_class(thread)).ok_or_else(|| thread.throw_null_pointer())
}

fn text(thread: &Thread, value: Value) -> Option<String> {
    value.object().map(|string| string.to_text(thread))
}

fn elements<'s>(thread: &Thread<'s>, array: Value) -> Vec<Value<'s>> {
    let all = |array: Handle| (0..array.length(thread)).map(|index| array.element(thread, index).into()).collect();
    array.object().map(all).unwrap_or_default()
}

/// Runs `change` if the VM records events of that type.
fn for_kind<'s>(type_id: Value, change: impl FnMut(Kind)) -> JavaResult<Value<'s>> {
    recorder().kind_of(type_id.long() as u64).into_iter().for_each(change);
    DONE
}

fn id_of(thread: &mut Thread, java_thread: Value) -> JavaResult<u64> {
    object(thread, java_thread).map(|object| JavaThread(object).id(thread) as u64)
}

fn stack_trace_key(thread: &Thread, mut skipped: i32, filter: Value) -> u64 {
    let filters = STACK_FILTERS.lock();
    let filter = if let Value::Long(id) = filter { filters.get(id as usize) } else { None };
    let is_filtered = |body: BodyId| {
        let matches = |(class, name): &(String, Option<String>)| {
            body.class.name.is(class) && name.as_ref().is_none_or(|name| body.method.name.is(name))
        };
        filter.is_some_and(|filter| filter.iter().any(matches))
    };
    recorder().stack_trace_key(thread, |body| {
        skipped -= 1;
        skipped >= 0 || is_filtered(body)
    })
}

fn for_events(name: &str, parameters: usize) -> Option<Native> {
    Some(match name {
        "counterTime" => |_, _| number(ticks(Instant::now())),
        "getEventWriter" | "newEventWriter" => |thread, _| writer::current(thread).map(Value::from),
        "commit" => |thread, [end, ..]| Ok(writer::commit(thread, end.long()).into()),
        "flush" if parameters > 0 => |thread, [own, used, wanted, _]| {
            let own = object(thread, own)?;
            writer::flush(thread, own, used.int(), wanted.int());
            // The buffer need not be flushed again at the end of the event.
            Ok(false.into())
        },
        "getStackTraceId" => |thread, [skipped, filter, ..]| number(stack_trace_key(thread, skipped.int(), filter)),
        "getClassId" => {
            |thread, [mirror, ..]| class(thread, mirror).and_then(|it| number(recorder().class_key(thread, it)))
        }
        "getThreadId" => {
            |thread, [other, ..]| object(thread, other).and_then(|it| number(recorder().thread_key(thread, it)))
        }
        "addStringConstant" => |thread, [key, string, ..]| {
            recorder().add_string(key.long() as u64, &text(thread, string).unwrap_or_default());
            DONE
        },
        "emitEvent" => |thread, [type_id, ..]| {
            for_kind(type_id, |kind| services::get().into_iter().for_each(|it| it.record_periodic_event(thread, kind)))
        },
        "emitDataLoss" => |thread, [amount, ..]| {
            recorder().report_loss(thread, amount.long() as u64);
            DONE
        },
        "exclude" => |thread, [other, ..]| {
            recorder().set_excluded(id_of(thread, other)?, true);
            DONE
        },
        "include" => |thread, [other, ..]| {
            recorder().set_excluded(id_of(thread, other)?, false);
            DONE
        },
        // It is also asked of event classes, of which none is.
        "isExcluded" => |thread, [other, ..]| {
            let is_thread = object(thread, other)?.mirrored_class(thread).is_none();
            Ok((is_thread && recorder().is_excluded(id_of(thread, other)?)).into())
        },
        "registerStackFilter" => |thread, [classes, methods, ..]| {
            let pairs = elements(thread, classes).into_iter().zip(elements(thread, methods));
            let pairs = pairs.filter_map(|(class, method)| Some((text(thread, class)?, text(thread, method))));
            let mut filters = STACK_FILTERS.lock();
            filters.push(pairs.collect());
            number(filters.len() as u64 - 1)
        },
        "unregisterStackFilter" => |_, [id, ..]| {
            STACK_FILTERS.lock().get_mut(id.long() as usize).into_iter().for_each(Vec::clear);
            DONE
        },
        _ => return None,
    })
}

fn for_classes(name: &str) -> Option<Native> {
    Some(match name {
        "getTypeId" => |thread, [subject, ..]| {
            let subject = object(thread, subject)?;
            let known = |name: String| recorder().types.id_of(&name);
            Ok(Value::Long(match subject.mirrored_class(thread) {
                Some(class) => known(class.to_string()).unwrap_or_else(|| event_classes::type_id(class)) as i64,
                None => known(subject.to_text(thread)).map_or(-1, |id| id as i64),
            }))
        },
        "getHandler" | "getConfiguration" => |thread, [mirror, ..]| {
            let field = class(thread, mirror).and_then(|class| event_classes::configuration_field(thread, class))?;
            Ok(thread.mirror(field.class).get_value(thread, field))
        },
        "setHandler" | "setConfiguration" => |thread, [mirror, value, ..]| {
            let field = class(thread, mirror).and_then(|class| event_classes::configuration_field(thread, class))?;
            thread.mirror(field.class).set_value(thread, field, value);
            DONE
        },
        "getAllEventClasses" => |thread, _| {
            let (all, class) = (event_classes::all(thread), thread.boot_class("java/util/ArrayList")?);
            let (list, add) =
                (thread.construct(class, "()V", &[])?, thread.method(class, "add", "(Ljava/lang/Object;)Z")?);
            all.into_iter().try_for_each(|mirror| thread.call(add, &[list.into(), mirror.into()]).map(drop))?;
            Ok(list.into())
        },
        "retransformClasses" => |thread, [mirrors, ..]| {
            let classes =
                elements(thread, mirrors).into_iter().map(|it| class(thread, it)).collect::<JavaResult<Vec<_>>>()?;
            event_classes::retransform(thread, &classes).and(DONE)
        },
        "getUnloadedEventClassCount" => |_, _| number(event_classes::unloaded_count()),
        // A class gets its code only by retransformation.
        "getAllowedToDoEventRetransforms" => |_, _| Ok(true.into()),
        "isInstrumented" => |_, _| Ok(false.into()),
        "setForceInstrumentation" => |_, _| DONE,
        _ => return None,
    })
}

fn for_recordings(name: &str) -> Option<Native> {
    static IS_CREATED: AtomicBool = AtomicBool::new(false);
    Some(match name {
        "registerNatives" => |_, _| DONE,
        "isAvailable" => |_, _| Ok(crate::jdk().settings.allows_recording.into()),
        "createJFR" => |thread, [simulates_failure, ..]| {
            let is_refused = simulates_failure.int() != 0 || !crate::jdk().settings.allows_recording;
            if is_refused && !IS_CREATED.load(Ordering::Relaxed) {
                return Err(thread.throw(Error::ILLEGAL_STATE, "Unable to start Jfr"));
            }
            if !IS_CREATED.swap(true, Ordering::Relaxed) {
                own_events::register(thread);
            }
            event_classes::register_earlier(thread);
            DONE
        },
        "destroyJFR" => |_, _| {
            IS_CREATED.store(false, Ordering::Relaxed);
            DONE
        },
        "beginRecording" => |thread, _| {
            recorder().begin_recording(thread);
            DONE
        },
        "endRecording" => |thread, _| {
            recorder().end_recording(thread);
            DONE
        },
        "isRecording" => |_, _| Ok(recorder().is_recording().into()),
        "setOutput" => |thread, [path, ..]| {
            recorder().set_output(thread, text(thread, path).map(PathBuf::from));
            DONE
        },
        "flush" => |thread, _| {
            recorder().flush(thread);
            DONE
        },
        "markChunkFinal" => |thread, _| {
            recorder().mark_chunk_final(thread);
            DONE
        },
        "shouldRotateDisk" => |_, _| Ok(recorder().is_chunk_full().into()),
        "getChunkStartNanos" => |_, _| number(recorder().chunk_start_nanos()),
        "storeMetadataDescriptor" => |thread, [bytes, ..]| {
            let bytes = object(thread, bytes)?.elements::<u8>(thread).to_vec();
            recorder().set_metadata(thread, bytes);
            DONE
        },
        "setDumpPath" => |thread, [path, ..]| {
            *DUMP_PATH.lock() = text(thread, path).unwrap_or_default();
            DONE
        },
        "getDumpPath" => |thread, _| {
            let path = DUMP_PATH.lock().clone();
            thread.new_string(&path).map(Value::from)
        },
        "abort" | "uncaughtException" => |thread, [first, ..]| {
            let is_message = object(thread, first)?.class(thread) == thread.vm.known().classes.string;
            let cause =
                is_message.then(|| text(thread, first)).flatten().unwrap_or("one of its threads has failed".into());
            log::error!(target: "jfr", "The recording may be incomplete: {cause}");
            DONE
        },
        _ => return None,
    })
}

fn for_settings(name: &str) -> Option<Native> {
    fn nanos(millis: i64) -> u64 {
        Duration::from_millis(millis.max(0) as u64).as_nanos().try_into().unwrap_or(u64::MAX)
    }
    Some(match name {
        "setEnabled" => {
            |thread, [id, is_on, ..]| for_kind(id, |kind| recorder().set_enabled(thread, kind, is_on.int() != 0))
        }
        "setStackTraceEnabled" => {
            |_, [id, is_on, ..]| for_kind(id, |it| recorder().set_stack_trace_enabled(it, is_on.int() != 0))
        }
        "setThreshold" => {
            |_, [id, ticks, ..]| for_kind(id, |kind| recorder().set_threshold(kind, ticks.long().max(0) as u64))
        }
        "setMethodSamplingPeriod" => |thread, [id, millis, ..]| {
            for_kind(id, |kind| {
                recorder().set_interval(kind, nanos(millis.long()));
                recorder().set_enabled(thread, kind, millis.long() > 0);
            })
        },
        // A negative count of events in each period turns the throttle off.
        "setThrottle" => |_, [id, count, millis, _]| {
            let interval = |count: u64| nanos(millis.long()).checked_div(count).unwrap_or(u64::MAX);
            for_kind(id, |kind| recorder().set_interval(kind, u64::try_from(count.long()).map_or(0, interval)))
        },
        "setStackDepth" => |_, [depth, ..]| {
            recorder().set_stack_depth(depth.int().max(0) as usize);
            DONE
        },
        "setMemorySize" => |_, [size, ..]| {
            recorder().set_memory_size(size.long().max(0) as usize);
            DONE
        },
        "setThreadBufferSize" => |_, [size, ..]| {
            recorder().set_thread_buffer_size(size.long().max(0) as usize);
            DONE
        },
        "setFileNotification" => |_, [size, ..]| {
            recorder().set_chunk_size(size.long().max(0) as u64);
            DONE
        },
        // These are about HotSpot's own buffers, or about events that are not recorded here.
        "setGlobalBufferCount"
        | "setGlobalBufferSize"
        | "setCompressedIntegers"
        | "setSampleThreads"
        | "setRepositoryLocation"
        | "setCutoff"
        | "setMiscellaneous"
        | "setCPUPeriod"
        | "setCPURate"
        | "emitOldObjectSamples" => |_, _| DONE,
        "setMethodTraceFilters" => |thread, [classes, ..]| {
            if !elements(thread, classes).is_empty() {
                log::warn!(target: "jfr", "bromo does not record jdk.MethodTrace or jdk.MethodTiming");
            }
            Ok(Value::NULL)
        },
        "drainStaleMethodTracerIds" => |_, _| Ok(Value::NULL),
        _ => return None,
    })
}

fn for_process(name: &str) -> Option<Native> {
    use bromo_os::machine;
    Some(match name {
        "getTicksFrequency" => |_, _| number(Duration::from_secs(1).as_nanos() as u64),
        "getTimeConversionFactor" => |_, _| Ok(Value::Double(1.0)),
        "nanosNow" => |_, _| number(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64),
        "getPid" => |thread, _| thread.new_string(&std::process::id().to_string()).map(Value::from),
        "isProduct" => |_, _| Ok(true.into()),
        "isContainerized" => {
            |_, _| Ok((machine::memory_limit().is_some() || machine::processor_limit().is_some()).into())
        }
        "hostTotalMemory" => |_, _| number(machine::physical_memory().unwrap_or_default().0 as u64),
        "hostTotalSwapMemory" => |_, _| number(machine::memory_figure("SwapTotal").unwrap_or_default().0 as u64),
        "subscribeLogLevel" => |thread, [tag, ..]| {
            object(thread, tag).and_then(|tag| {
                logging::subscribe(thread, tag);
                DONE
            })
        },
        "log" => |thread, [tag, level, message, _]| {
            let tags = logging::tags_numbered(thread, tag.int())?;
            logging::write(&tags, level.int(), &text(thread, message).unwrap_or_default());
            DONE
        },
        "logEvent" => |thread, [level, lines, is_system, _]| {
            let tags = if is_system.int() == 0 { "jfr+event" } else { "jfr+system+event" };
            let lines = elements(thread, lines).into_iter().filter_map(|line| text(thread, line));
            lines.for_each(|line| logging::write(tags, level.int(), &line));
            DONE
        },
        _ => return None,
    })
}
