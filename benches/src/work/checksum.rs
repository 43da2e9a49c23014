//! Evidence that two contestants did the same work.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

/// How far approximate sums may differ, as a share of their terms' total size.
const TOLERANCE: f64 = 1e-5;

/// A digest of a set of values. Add one per entity, in any order.
#[derive(Clone, Copy, Default)]
pub struct Checksum {
    count: u64,
    hash: u64,
    sum: f64,
    magnitude: f64,
}

impl Checksum {
    /// For floats that must agree bit for bit.
    pub fn exact(values: &[f32]) -> Self {
        let step = |hash, value: &f32| mix(hash ^ u64::from(value.to_bits()));
        Self::of_total(values.iter().fold(1, step))
    }

    /// For floats that each library computes with its own maths.
    pub fn approximate(values: &[f32]) -> Self {
        let mut checksum = Self::of_total(0);
        for (i, &value) in values.iter().enumerate() {
            // Unequal weights tell a matrix from its transpose.
            let term = f64::from(value) * (1.0 + i as f64 / 4.0);
            checksum.sum += term;
            checksum.magnitude += term.abs();
        }
        checksum
    }

    /// For a total that the measured step kept itself.
    pub fn of_total(total: u64) -> Self {
        Self { count: 1, hash: total, ..Self::default() }
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        self.count == other.count
            && self.hash == other.hash
            && (self.sum - other.sum).abs() <= TOLERANCE * self.magnitude.min(other.magnitude)
    }
}

fn mix(bits: u64) -> u64 {
    let product = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

impl Add for Checksum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            hash: self.hash.wrapping_add(other.hash),
            sum: self.sum + other.sum,
            magnitude: self.magnitude + other.magnitude,
        }
    }
}

impl AddAssign for Checksum {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Checksum {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, hash, sum) = (self.count, self.hash, self.sum);
        write!(f, "count {count}, hash {hash:016x}, sum {sum:.3}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_of_entities_does_not_matter() {
        let [a, b] = [1.0, 2.0].map(|value| Checksum::exact(&[value]));
        assert!((a + b).agrees_with(&(b + a)));
    }

    #[test]
    fn only_approximate_sums_forgive_rounding() {
        let (a, b) = ([1.0], [1.0_f32.next_up()]);
        assert!(!Checksum::exact(&a).agrees_with(&Checksum::exact(&b)));
        assert!(Checksum::approximate(&a).agrees_with(&Checksum::approximate(&b)));
        for wrong in [1.001, f32::NAN, f32::INFINITY] {
            assert!(!Checksum::approximate(&a).agrees_with(&Checksum::approximate(&[wrong])));
        }
    }
}
