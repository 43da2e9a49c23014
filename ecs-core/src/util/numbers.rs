//! A long list of integers in a save.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// Binary data that holds, for each number, its difference from the one before as a MessagePack integer. Most take a
/// byte, and none takes less, so a save cannot claim more than its size allows.
#[derive(Serialize, Deserialize, Default, Clone)]
#[serde(transparent)]
pub(crate) struct Numbers(ByteBuf);

impl Numbers {
    pub(crate) fn new(numbers: impl IntoIterator<Item = impl Into<u64>>) -> Self {
        let numbers = numbers.into_iter().map(Into::into);
        let (mut bytes, mut last) = (Vec::with_capacity(numbers.size_hint().0), 0_u64);
        for number in numbers {
            match number.wrapping_sub(std::mem::replace(&mut last, number)).cast_signed() {
                small @ 0..128 => bytes.push(small as u8),
                step => _ = rmp::encode::write_sint(&mut bytes, step),
            }
        }
        Self(bytes.into())
    }

    /// Appends them, or gives `None` if the bytes are no such list or a number is no `T`.
    pub(crate) fn read_into<T: TryFrom<u64>>(&self, numbers: &mut Vec<T>) -> Option<()> {
        let (mut rest, mut last) = (&self.0[..], 0_u64);
        while let [first, after @ ..] = rest {
            let step = match first {
                0..128 => i64::from(std::mem::replace(&mut rest, after)[0]),
                _ => rmp::decode::read_int(&mut rest).ok()?,
            };
            last = last.wrapping_add_signed(step);
            numbers.push(T::try_from(last).ok()?);
        }
        Some(())
    }

    pub(crate) fn read<T: TryFrom<u64>>(&self) -> Option<Vec<T>> {
        let mut numbers = Vec::new();
        self.read_into(&mut numbers).map(|()| numbers)
    }
}
