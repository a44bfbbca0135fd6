//! Making a tree of the inlining events of one compilation, which name their caller but not its place in the tree.

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::rc::Rc;
use std::time::Duration;

use super::names::Method;
use crate::compiler::Site;

/// Deeper calls are not indented further, or the page would grow with the square of the depth.
const DEEPEST: usize = 64;

pub struct Call {
    pub time: Duration,
    pub caller: Rc<Method>,
    pub callee: Method,
    pub bci: i32,
    pub is_inlined: bool,
    pub reason: String,
}

type MethodKey<'a> = (&'a str, &'a str, &'a str);

/// Events differ in what they append to the address in the name of a hidden class.
fn key(method: &Method) -> MethodKey<'_> {
    let address = [".0x", "+0x"].iter().filter_map(|mark| method.class.find(mark)).min();
    (&method.class[..address.unwrap_or(method.class.len())], &method.name, &method.descriptor)
}

/// `calls` are in the order of their events. The result is in preorder.
///
/// A call goes under the latest inlined copy of its caller. If that copy has this call already, and lies within another
/// copy of the same method, the call is the outer one's.
pub fn sites(root: &Method, calls: &[Call]) -> Vec<Site> {
    // A copy is the index of the call that inlined it, or `None` for the root.
    let mut copies = HashMap::from([(key(root), vec![None])]);
    let mut callees = HashMap::<_, Vec<_>>::new();
    let mut placed = HashSet::new();
    let mut parents = Vec::new();
    let mut strays = HashSet::new();
    for (index, call) in calls.iter().enumerate() {
        let site = |copy: Option<usize>| (copy, call.bci, key(&call.callee));
        let candidates = copies.entry(key(&call.caller)).or_default();
        while let [.., outer, latest] = candidates[..]
            && placed.contains(&site(latest))
            && successors(Some(latest), |copy| copy.map(|call| parents[call])).take(DEEPEST).any(|copy| copy == outer)
        {
            candidates.pop();
        }
        if candidates.is_empty() {
            strays.insert(index);
        }
        let parent = candidates.last().copied().flatten();
        parents.push(parent);
        placed.insert(site(parent));
        callees.entry(parent).or_default().push(index);
        if call.is_inlined {
            copies.entry(key(&call.callee)).or_default().push(Some(index));
        }
    }

    let mut take = |parent, level| callees.remove(&parent).into_iter().flatten().rev().map(move |it| (it, level));
    let (mut sites, mut pending) = (Vec::new(), Vec::from_iter(take(None, 0)));
    while let Some((index, level)) = pending.pop() {
        sites.push(calls[index].to_site(level, strays.contains(&index)));
        pending.extend(take(Some(index), DEEPEST.min(level + 1)));
    }
    sites
}

impl Call {
    /// A call whose caller is not in the tree names it.
    fn to_site(&self, level: usize, is_stray: bool) -> Site {
        Site {
            level,
            bci: self.bci,
            callee: self.callee.to_string(),
            outcome: if self.is_inlined { "inline" } else { "call" }.into(),
            reason: self.reason.clone(),
            numbers: if is_stray { format!("in {}", self.caller) } else { String::new() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn method(name: &str) -> Method {
        Method { class: "A".into(), name: name.into(), descriptor: "()V".into(), is_hidden: false }
    }

    fn tree(root: &str, calls: &[(&str, i32, &str, bool)]) -> Vec<String> {
        let call = |&(caller, bci, callee, is_inlined): &(&str, i32, &str, bool)| Call {
            time: Duration::ZERO,
            caller: method(caller).into(),
            callee: method(callee),
            bci,
            is_inlined,
            reason: String::new(),
        };
        let sites = sites(&method(root), &calls.iter().map(call).collect::<Vec<_>>());
        sites.iter().map(|site| format!("{} @{} {}{}", site.level, site.bci, site.callee, site.numbers)).collect()
    }

    #[test]
    fn a_late_call_goes_under_its_caller() {
        let calls = [("run", 1, "a", true), ("run", 5, "b", false), ("a", 2, "c", true), ("lost", 3, "d", false)];
        assert_eq!(tree("run", &calls), ["0 @1 A::a", "1 @2 A::c", "0 @5 A::b", "0 @3 A::din A::lost"]);
    }

    #[test]
    fn a_call_that_was_inlined_for_two_receivers_stays_in_its_copy() {
        let inner = [("a", 2, "b", true); 2];
        let calls = [&[("run", 1, "a", true)][..], &inner, &[("run", 5, "a", true)], &inner].concat();
        assert_eq!(tree("run", &calls), ["0 @1 A::a", "1 @2 A::b", "1 @2 A::b", "0 @5 A::a", "1 @2 A::b", "1 @2 A::b"]);
    }

    #[test]
    fn the_copies_of_a_recursive_method_are_told_apart() {
        let inner = [("f", 4, "f", false), ("f", 9, "f", false)];
        let calls = [&[("f", 4, "f", true)][..], &inner, &[("f", 9, "f", true)], &inner].concat();
        assert_eq!(tree("f", &calls), ["0 @4 A::f", "1 @4 A::f", "1 @9 A::f", "0 @9 A::f", "1 @4 A::f", "1 @9 A::f"]);
    }
}
