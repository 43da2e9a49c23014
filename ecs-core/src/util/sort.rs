//! A stable sort for cold code. Each use of the standard one is compiled anew, which is a tenth of this
//! crate's build when all add up.

use std::cmp::Ordering;

use smallvec::SmallVec;

pub(crate) fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps(items.len(), &|a, b| compare(&items[a], &items[b]));
    swaps.iter().enumerate().for_each(|(place, &other)| items.swap(place, other));
}

pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// What to swap each place with in turn.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> SmallVec<[usize; 16]> {
    let mut order = SmallVec::<[usize; 16]>::from_iter(0..len);
    order.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    for place in 0..len {
        // An item that stood further left has been swapped away from there.
        while order[place] < place {
            order[place] = order[order[place]];
        }
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_sorts_as_the_standard_stable_sort_does() {
        let mut random = fastrand::Rng::with_seed(3);
        for len in 0..200 {
            let mut ours = Vec::from_iter((0..len).map(|index| (random.u8(..20), index)));
            let mut expected = ours.clone();
            super::by_key(&mut ours, |item| item.0);
            expected.sort_by_key(|item| item.0);
            assert_eq!(ours, expected);
        }
    }
}
