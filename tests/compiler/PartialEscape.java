/*
 * @test
 * @summary Objects whose allocation is delayed, merged or dropped keep their values, identity and monitors
 * @library /lib
 * @run main PartialEscape
 * @run main/othervm -Xbatch -XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyIR PartialEscape
 */

import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.DomainCombiner;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.function.IntConsumer;
import support.Check;

public class PartialEscape {
    private static final int ROUNDS = 60_000;
    /** Paths from here on are first taken when the code is compiled. */
    private static final int LATE = ROUNDS - 300;
    private static final Object OUTER = new Object();
    private static final Object INNER = new Object();
    private static Object sink;
    private static int effects;

    static final class Pair {
        int number;
        double weight;
        Pair next;

        Pair(int number, Pair next) {
            this.number = number;
            this.weight = number / 2.0;
            this.next = next;
        }

        synchronized int add(int more) {
            number += more;
            return number;
        }

        synchronized void failIf(boolean fails) {
            if (fails) {
                sink = this;
                throw new IllegalStateException();
            }
        }
    }

    static void escapesSometimes(int i) {
        Pair pair = new Pair(i, new Pair(-i, null));
        effects++;
        pair.number += 3;
        if (i % 7 == 0) {
            sink = pair.next;
        }
        pair.next.number++;
        if (i % 7 == 0) {
            Check.equal(1 - i, ((Pair) sink).number);
            Check.that(sink == pair.next, "it is the same object");
        }
        Check.equal(4, pair.number + pair.next.number);
    }

    static void mergesWithAnother(int i) {
        Pair first = new Pair(i, null);
        Pair chosen = i % 3 == 0 ? first : new Pair(7, null);
        Pair fresh = i % 2 == 0 ? new Pair(1, first) : new Pair(2, null);
        chosen.number = 11;
        Check.equal(i % 3 == 0 ? 11 : i, first.number);
        Check.equal(1 + i % 2, fresh.number);
        Check.that(fresh.next == (i % 2 == 0 ? first : null), "it is the same object");
    }

    static void isReplacedInALoop(int i) {
        Pair sum = new Pair(0, null);
        Pair previous = sum;
        for (int term = 0; term < i % 20; term++) {
            sum = new Pair(sum.number + term, null);
            if (i > LATE && term == 5) {
                previous = sum;
            }
        }
        int terms = i % 20;
        Check.equal(terms * (terms - 1) / 2, sum.number);
        Check.equal(i > LATE && terms > 5 ? 15 : 0, previous.number);
    }

    static void growsAList(int i) {
        Pair head = new Pair(0, null);
        Pair holder = new Pair(0, head);
        for (int link = 1; link <= i % 15; link++) {
            head = new Pair(link, head);
            holder.next.number += link;
            if (link == 9) {
                holder.next = new Pair(1000, null);
            }
        }
        int length = 0;
        for (Pair link = head; link.next != null; link = link.next) {
            length++;
        }
        Check.equal(i % 15, length);
        Check.equal(length * (length + 1) / 2 + (length >= 9 ? 955 : 0), holder.next.number);
    }

    static void sharesAndCycles(int i) {
        Pair shared = new Pair(i, null);
        Pair[] both = {new Pair(1, shared), new Pair(2, shared)};
        if (i % 5 == 0) {
            shared.next = both[0];
        }
        if (i > LATE) {
            sink = both;
            Pair[] seen = (Pair[]) sink;
            Check.that(seen[0].next == seen[1].next && seen[0].next == shared, "it is the same object");
        }
        Check.that(shared.next == (i % 5 == 0 ? both[0] : null), "it is the same object");
        Check.equal(i / 2.0, both[1].next.weight);
    }

    static void boxes(int i) {
        Integer boxed = i % 2 == 0 ? Integer.valueOf(i % 100) : Integer.valueOf(-i % 100);
        Long total = 0L;
        for (int term = 0; term < i % 30; term++) {
            total += term;
        }
        if (i % 11 == 0) {
            sink = boxed;
            Check.that(sink == Integer.valueOf(boxed.intValue()), "it is the same object");
        }
        Check.equal(i % 30 * (i % 30 - 1) / 2, total.intValue());
    }

    static void locksAmongRealOnes(int i) {
        Pair first = new Pair(i, null);
        Pair second = new Pair(1, null);
        synchronized (first) {
            synchronized (OUTER) {
                synchronized (second) {
                    synchronized (INNER) {
                        first.add(second.add(1));
                        if (i == LATE) {
                            Check.that(Thread.holdsLock(first) && Thread.holdsLock(second), "both are held");
                            first.notifyAll();
                        }
                    }
                }
                Check.that(i != LATE || !Thread.holdsLock(second) && Thread.holdsLock(first), "one is left");
            }
        }
        Check.that(i != LATE || !Thread.holdsLock(first) && !Thread.holdsLock(OUTER), "the monitors are right");
        Check.equal(i + 2, first.number);
    }

    static void throwsWhileLocked(int i) {
        synchronized (OUTER) {
            try {
                new Pair(i, null).failIf(i > LATE && i % 2 == 0);
            } catch (IllegalStateException e) {
                Check.that(!Thread.holdsLock(sink) && Thread.holdsLock(OUTER), "the monitors are right");
                Check.equal(i, ((Pair) sink).number);
            }
        }
    }

    @SuppressWarnings("removal")
    static void isReadFromItsFrame(int i) {
        // From JDK 24 on, there are no contexts to find.
        if (i % 4 == 0 && Runtime.version().feature() < 24) {
            DomainCombiner combiner = (current, assigned) -> new ProtectionDomain[0];
            PrivilegedAction<AccessControlContext> action = AccessController::getContext;
            AccessControlContext context = new AccessControlContext(AccessController.getContext(), combiner);
            AccessControlContext seen = AccessController.doPrivileged(action, context);
            Check.that(seen.getDomainCombiner() == combiner, "the context is found");
        }
    }

    static void storesTwice(int i) {
        Pair pair = (Pair) (sink = new Pair(0, null));
        int[] divisors = {i > LATE ? 0 : 1};
        try {
            pair.number = 1;
            pair.number = 2;
            pair.number = 3 / divisors[0];
        } catch (ArithmeticException e) {
            Check.equal(2, pair.number);
            return;
        }
        Check.equal(3, ((Pair) sink).number);
    }

    public static void main(String[] args) {
        IntConsumer[] cases = {
            PartialEscape::escapesSometimes, PartialEscape::mergesWithAnother, PartialEscape::isReplacedInALoop,
            PartialEscape::growsAList, PartialEscape::sharesAndCycles, PartialEscape::boxes,
            PartialEscape::locksAmongRealOnes, PartialEscape::throwsWhileLocked, PartialEscape::isReadFromItsFrame,
            PartialEscape::storesTwice,
        };
        for (IntConsumer each : cases) {
            for (int i = 0; i < ROUNDS; i++) {
                each.accept(i);
            }
        }
        Check.equal(ROUNDS, effects);
    }
}
