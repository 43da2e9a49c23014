//! Turns a packed value into the MessagePack that it would have been saved as.

use rmp::encode as mp;

use super::{Input, Shape, Unfit};

/// The shape must be fit, which bounds the recursion.
pub(in super::super) fn transcode(
    shape: &Shape,
    input: &mut Input<'_>,
    out: &mut Vec<u8>,
) -> Result<(), Unfit> {
    // A `Vec` takes any write.
    match shape {
        Shape::Never | Shape::Bare => return Err(Unfit),
        Shape::Unit => _ = (input.byte()?, mp::write_nil(out)),
        Shape::UnitStruct => _ = (input.byte()?, mp::write_array_len(out, 0)),
        Shape::Bool => _ = mp::write_bool(out, input.flag()?),
        Shape::Int => {
            let number = input.0;
            input.int::<i128>()?;
            out.extend_from_slice(&number[..number.len() - input.0.len()]);
        }
        Shape::F32 => _ = mp::write_f32(out, f32::from_le_bytes(input.array()?)),
        Shape::F64 => _ = mp::write_f64(out, f64::from_le_bytes(input.array()?)),
        Shape::Text => _ = mp::write_str(out, input.text()?),
        Shape::Bytes => _ = mp::write_bin(out, input.bytes()?),
        Shape::Extension(_) => {
            let (ty, bytes) = (input.int()?, input.bytes()?);
            _ = mp::write_ext_meta(out, bytes.len() as u32, ty);
            out.extend_from_slice(bytes);
        }
        Shape::Option(_) if !input.flag()? => _ = mp::write_nil(out),
        Shape::Newtype(inner) | Shape::Option(inner) => transcode(inner, input, out)?,
        Shape::List(inner) => {
            let len = input.len()?;
            _ = mp::write_array_len(out, len as u32);
            (0..len).try_for_each(|_| transcode(inner, input, out))?;
        }
        Shape::Tuple(fields) => {
            _ = (input.begin(fields.len())?, mp::write_array_len(out, fields.len() as u32));
            fields.iter().try_for_each(|inner| transcode(inner, input, out))?;
        }
        Shape::Struct(fields) => {
            _ = (input.begin(fields.list.len())?, mp::write_map_len(out, fields.list.len() as u32));
            for (name, inner) in &fields.list {
                _ = mp::write_str(out, name);
                transcode(inner, input, out)?;
            }
        }
        Shape::Enum(variants) => match input.variant(variants)? {
            (name, Shape::Bare) => _ = mp::write_str(out, name),
            (name, inner) => {
                _ = (mp::write_map_len(out, 1), mp::write_str(out, name));
                transcode(inner, input, out)?;
            }
        },
    }
    Ok(())
}
