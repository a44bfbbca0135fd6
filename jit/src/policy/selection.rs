//! Chooses the part of an inline tree that gains most within a budget.
//!
//! A call can be inlined only along with those around it, and may be worth it only for those within it. So each is
//! ranked with the cluster of inner calls that raises its rank, as in Prokopec et al., "An Optimization-Driven
//! Incremental Inline Substitution Algorithm for Just-in-Time Compilers" (CGO 2019).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Add;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// Less than its own index.
    pub parent: Option<usize>,
    pub worth: CostBenefit,
    /// Whether it goes with its parent, whatever is left of the budget.
    pub is_mandatory: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct CostBenefit {
    /// Not negative.
    pub benefit: f32,
    pub size: u32,
}

impl CostBenefit {
    pub const NONE: Self = Self { benefit: 0.0, size: 0 };

    pub fn density(self) -> f32 {
        self.benefit / self.size.max(1) as f32
    }
}

impl Add for CostBenefit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { benefit: self.benefit + other.benefit, size: self.size + other.size }
    }
}

/// Whether each is chosen. `None` stands for a site that is no candidate, and has none within it.
pub fn select(candidates: &[Option<Candidate>], budget: u32) -> Vec<bool> {
    let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); candidates.len()]);
    let present = || candidates.iter().enumerate().filter_map(|(index, candidate)| Some((index, (*candidate)?)));
    for (index, candidate) in present() {
        candidate.parent.map_or(&mut roots, |parent| &mut children[parent]).push((index, candidate));
    }
    let mut clusters = vec![CostBenefit::NONE; candidates.len()];
    for (index, candidate) in present().rev() {
        clusters[index] = cluster(candidate.worth, children[index].iter().map(|&(child, _)| clusters[child]).collect());
    }

    // Floats that are not negative have the order of their bits. Among equals, the earlier site wins.
    let entry = |&(index, candidate): &(usize, Candidate)| {
        (candidate.is_mandatory, clusters[index].density().to_bits(), Reverse(index), candidate.worth.size)
    };
    let mut frontier: BinaryHeap<_> = roots.iter().map(entry).collect();
    let (mut chosen, mut left) = (vec![false; candidates.len()], budget);
    while let Some((is_mandatory, _, Reverse(index), size)) = frontier.pop() {
        if is_mandatory || size <= left {
            (chosen[index], left) = (true, left.saturating_sub(size));
            frontier.extend(children[index].iter().map(entry));
        }
    }
    chosen
}

/// A call together with those of the clusters within it that make it denser.
fn cluster(mut worth: CostBenefit, mut inner: Vec<CostBenefit>) -> CostBenefit {
    inner.sort_by(|one, other| other.density().total_cmp(&one.density()));
    for next in inner {
        if next.density() > worth.density() {
            worth = worth + next;
        }
    }
    worth
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(parent: Option<usize>, benefit: f32, size: u32) -> Option<Candidate> {
        Some(Candidate { parent, worth: CostBenefit { benefit, size }, is_mandatory: false })
    }

    #[test]
    fn the_budget_goes_to_the_best_wherever_they_come() {
        let sites = [site(None, 0.1, 100), site(None, 0.2, 100), None, site(None, 5.0, 100), site(None, 3.0, 100)];
        assert_eq!(select(&sites, 250), [false, false, false, true, true]);
        assert_eq!(select(&sites, 300), [false, true, false, true, true]);
        assert_eq!(select(&sites, 0), [false; 5]);
    }

    #[test]
    fn a_dull_call_is_taken_for_the_sake_of_those_within_it() {
        let sites = [site(None, 2.0, 100), site(None, 0.5, 80), site(Some(1), 50.0, 20)];
        assert_eq!(select(&sites, 100), [false, true, true]);
    }

    #[test]
    fn nothing_is_chosen_within_a_call_that_is_not() {
        let mandatory = |parent| site(parent, 0.0, 5).map(|site| Candidate { is_mandatory: true, ..site });
        let sites = [site(None, 9.0, 100), mandatory(Some(0)), site(Some(0), 9.0, 1), mandatory(None)];
        assert_eq!(select(&sites, 3), [false, false, false, true]);
    }

    #[test]
    fn equals_are_taken_in_order() {
        assert_eq!(select(&[site(None, 1.0, 10); 3], 25), [true, true, false]);
    }
}
