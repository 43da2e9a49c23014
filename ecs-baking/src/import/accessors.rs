//! Reads accessors. The iterators of the gltf crate decode them, and trust the ranges that they are
//! given, so each range is checked here first.

use gltf::accessor::util::{Item, ItemIter, Iter, SparseIndicesIter, SparseIter};
use gltf::animation::util::Rotations;

use super::buffers::Buffers;
use super::document::Document;
use super::json::{List, object};
use crate::authoring::index::Index;
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;

const BYTE: usize = 5120;
const UNSIGNED_BYTE: usize = 5121;
const SHORT: usize = 5122;
const UNSIGNED_SHORT: usize = 5123;
const UNSIGNED_INT: usize = 5125;
const FLOAT: usize = 5126;

/// The most bytes that glTF allows from one element to the next.
const MAX_STRIDE: usize = 252;

object! {
    struct Accessor is "an accessor" {
        "bufferView" => view: Option<Index>,
        "byteOffset" => offset: Index,
        "componentType" => component: Index,
        "normalized" => is_normalised: bool,
        "count" => count: Option<Index>,
        "type" => shape: String,
        "sparse" => sparse: Option<Sparse>,
    }
}

object! {
    struct Sparse is "a sparse accessor" {
        "count" => count: Index,
        "indices" => indices: SparsePart,
        "values" => values: SparsePart,
    }
}

object! {
    struct SparsePart is "an object with a `bufferView`" {
        "bufferView" => view: Option<Index>,
        "byteOffset" => offset: Index,
        "componentType" => component: Index,
    }
}

object! {
    struct View is "a buffer view" {
        "buffer" => buffer: Option<Index>,
        "byteOffset" => offset: Index,
        "byteLength" => length: Index,
        "byteStride" => stride: Option<Index>,
    }
}

pub(super) struct Accessors<'a> {
    accessors: List<'a, Accessor>,
    views: List<'a, View>,
    buffers: Buffers<'a>,
}

/// The bytes from the first of some elements to the end of the last.
#[derive(Default)]
struct Strided {
    bytes: Vec<u8>,
    stride: usize,
}

impl Strided {
    fn iter<T: Item>(&self) -> ItemIter<'_, T> {
        ItemIter::new(&self.bytes, self.stride.max(size_of::<T>()))
    }
}

/// All bytes of one accessor.
struct Elements {
    count: usize,
    /// Without these, the elements are zero.
    base: Option<Strided>,
    /// Which elements are replaced, as `u32`s, and by what.
    indices: Strided,
    values: Strided,
}

impl Elements {
    fn iter<T: Item>(&self) -> Iter<'_, T> {
        let (base, indices) = (self.base.as_ref().map(Strided::iter), self.indices.iter());
        let indices = SparseIndicesIter::U32(indices);
        Iter::Sparse(SparseIter::with_base_count(base, self.count, indices, self.values.iter()))
    }
}

fn malformed(cause: impl std::fmt::Display) -> BakeError {
    BakeErrorKind::Malformed.because(cause)
}

impl<'a> Accessors<'a> {
    pub(super) fn new(document: &Document<'a>, buffers: Buffers<'a>) -> Self {
        Self { accessors: List::new(document.accessors), views: List::new(document.views), buffers }
    }

    /// The number of elements, for which no buffer is opened.
    pub(super) fn count(&mut self, index: usize) -> Result<usize, BakeError> {
        self.with(index, |_, accessor| accessor.count())
    }

    pub(super) fn vectors(&mut self, index: usize) -> Result<Vec<[f32; 3]>, BakeError> {
        self.with(index, |this, accessor| match (&*accessor.shape, accessor.component.0) {
            ("VEC3", FLOAT) => Ok(this.elements(accessor, 12)?.iter().collect()),
            _ => Err(accessor.mismatch("a VEC3 of floats")),
        })
    }

    pub(super) fn rotations(&mut self, index: usize) -> Result<Vec<[f32; 4]>, BakeError> {
        let floats = |rotations: Rotations| Ok(rotations.into_f32().collect());
        self.with(index, |this, it| match (&*it.shape, it.component.0, it.is_normalised) {
            ("VEC4", FLOAT, _) => floats(Rotations::F32(this.elements(it, 16)?.iter())),
            ("VEC4", SHORT, true) => floats(Rotations::I16(this.elements(it, 8)?.iter())),
            ("VEC4", BYTE, true) => floats(Rotations::I8(this.elements(it, 4)?.iter())),
            _ => Err(it.mismatch("a VEC4 of floats, or of normalised signed bytes or shorts")),
        })
    }

    fn with<R>(
        &mut self,
        index: usize,
        read: impl FnOnce(&mut Self, &Accessor) -> Result<R, BakeError>,
    ) -> Result<R, BakeError> {
        let result = self.accessors.get(index).and_then(|accessor| read(self, &accessor));
        result.map_err(|error| error.within(format_args!("accessor {index}")))
    }

    fn elements(&mut self, accessor: &Accessor, size: usize) -> Result<Elements, BakeError> {
        let count = accessor.count()?;
        let base = accessor.view.map(|view| self.strided(view, accessor.offset, count, size));
        let (indices, values) = match &accessor.sparse {
            Some(sparse) => self.sparse(sparse, count, size)?,
            None => Default::default(),
        };
        Ok(Elements { count, base: base.transpose()?, indices, values })
    }

    fn sparse(
        &mut self,
        sparse: &Sparse,
        elements: usize,
        size: usize,
    ) -> Result<(Strided, Strided), BakeError> {
        let Sparse { count: Index(count), indices, values } = sparse;
        if *count > elements {
            return Err(malformed(format_args!("it replaces {count} of its {elements} elements")));
        }
        let mut read = |part: &SparsePart, size| {
            let view = part.view.ok_or_else(|| malformed("its `sparse` lacks a `bufferView`"))?;
            self.strided(view, part.offset, *count, size)
        };
        let indices: Vec<u32> = match indices.component.0 {
            UNSIGNED_BYTE => read(indices, 1)?.iter::<u8>().map(u32::from).collect(),
            UNSIGNED_SHORT => read(indices, 2)?.iter::<u16>().map(u32::from).collect(),
            UNSIGNED_INT => read(indices, 4)?.iter().collect(),
            _ => return Err(malformed("its sparse indices are not unsigned integers")),
        };
        if !indices.is_sorted_by(|a, b| a < b) {
            return Err(malformed("its sparse indices are not in ascending order"));
        }
        if let Some(last) = indices.last().filter(|&&last| last as usize >= elements) {
            return Err(malformed(format_args!("it replaces element {last}, and has {elements}")));
        }
        let bytes = indices.into_iter().flat_map(u32::to_le_bytes).collect();
        Ok((Strided { bytes, stride: 4 }, read(values, size)?))
    }

    fn strided(
        &mut self,
        Index(index): Index,
        Index(offset): Index,
        count: usize,
        size: usize,
    ) -> Result<Strided, BakeError> {
        let in_view = |error: BakeError| error.within(format_args!("buffer view {index}"));
        let View { buffer, offset: Index(start), length: Index(length), stride } =
            *self.views.get(index).map_err(in_view)?;
        let Index(buffer) = buffer.ok_or_else(|| in_view(malformed("it has no `buffer`")))?;
        let stride = stride.map_or(size, |stride| stride.0);
        if !(size..=MAX_STRIDE).contains(&stride) {
            let cause = format_args!("its stride of {stride} is not from {size} to {MAX_STRIDE}");
            return Err(in_view(malformed(cause)));
        }
        let span =
            count.checked_sub(1).map_or(0, |n| n.saturating_mul(stride).saturating_add(size));
        let needed = offset.saturating_add(span);
        let (true, Some(end)) = (needed <= length, start.checked_add(length)) else {
            let cause = format_args!("it is too short: it has {length} bytes, of {needed} needed");
            return Err(in_view(malformed(cause)));
        };
        Ok(Strided {
            bytes: self.buffers.read(buffer, start + offset..start + needed, end)?,
            stride,
        })
    }
}

impl Accessor {
    fn count(&self) -> Result<usize, BakeError> {
        self.count.map(|count| count.0).ok_or_else(|| malformed("it has no `count`"))
    }

    fn mismatch(&self, expected: &str) -> BakeError {
        let (shape, Index(component)) = (quote(&self.shape), self.component);
        malformed(format_args!(
            "expected {expected}, found a {shape} of component type {component}"
        ))
    }
}
