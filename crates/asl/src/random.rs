//! The seeded source of every random choice in an execution.

use serde::{Deserialize, Serialize};

/// A `SplitMix64` generator. The algorithm is fixed, so a seed gives the same run in every release.
/// It is not for secrets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Random(u64);

impl Random {
    /// Starts the sequence that belongs to `seed`.
    pub fn from_seed(seed: u64) -> Self {
        Self(seed)
    }

    /// The next 64 bits.
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut bits = self.0;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    /// A number from 0 up to, but not including, 1.
    pub fn next_f64(&mut self) -> f64 {
        f64::from_bits(1f64.to_bits() | (self.next_u64() >> 12)) - 1.0
    }

    /// A version 4 UUID.
    pub fn uuid(&mut self) -> String {
        let (high, low) = (self.next_u64(), self.next_u64());
        format!(
            "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
            high >> 32,
            (high >> 16) & 0xFFFF,
            high & 0xFFF,
            0x8000 | (low >> 50),
            low & 0xFFFF_FFFF_FFFF
        )
    }
}

/// The first `nextDouble` of a `java.util.Random`, which is what AWS draws when given a seed.
pub(crate) fn java_first_double(seed: i64) -> f64 {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    let step = |state: u64| state.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
    let first = step(seed.cast_unsigned() ^ MULTIPLIER);
    let bits = ((first >> 22) << 27) + (step(first) >> 21);
    crate::Number::from(bits).as_f64() / 2f64.powi(53)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_splitmix64() {
        assert_eq!(Random::from_seed(0).next_u64(), 0xE220_A839_7B1D_CDAF);
    }

    #[test]
    fn uuids_carry_version_and_variant() {
        let uuid = Random::from_seed(7).uuid();
        assert_eq!((uuid.len(), &uuid[14..15]), (36, "4"));
        assert!("89ab".contains(&uuid[19..20]));
    }
}
