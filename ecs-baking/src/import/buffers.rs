//! Gets bytes out of a file's buffers. A buffer is opened only when some of it is asked for.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use data_url::DataUrl;
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::document::Extensions;
use super::json::{Lax, List, object};
use super::paths;
use crate::authoring::index::Index;
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;

object! {
    struct BufferData<'a> is "a buffer" {
        "uri" => uri: Option<String>,
        "byteLength" => length: Option<Index>,
        "extensions" => extensions: Lax<Extensions<'a>>,
    }
}

pub(super) struct Buffers<'a> {
    list: List<'a, BufferData<'a>>,
    /// The binary chunk of a GLB.
    chunk: Option<&'a [u8]>,
    folder: Option<&'a Path>,
    /// A failure is kept too, since finding it may have meant decoding much text.
    opened: FxHashMap<usize, Result<Buffer<'a>, BakeError>>,
}

struct Buffer<'a> {
    source: Source<'a>,
    /// As the JSON states it. The source has at least as many bytes.
    length: usize,
}

enum Source<'a> {
    Memory(Cow<'a, [u8]>),
    /// Opened for each read, since there may be more buffers than a process can keep open.
    File(PathBuf),
}

impl<'a> Buffers<'a> {
    pub(super) fn new(
        list: Option<&'a RawValue>,
        chunk: Option<&'a [u8]>,
        folder: Option<&'a Path>,
    ) -> Self {
        Self { list: List::new(list), chunk, folder, opened: FxHashMap::default() }
    }

    /// The bytes in `range`, for a view of the buffer that ends at `view_end`.
    pub(super) fn read(
        &mut self,
        index: usize,
        range: Range<usize>,
        view_end: usize,
    ) -> Result<Vec<u8>, BakeError> {
        let buffer = match self.opened.entry(index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(open(&mut self.list, index, self.chunk, self.folder))
            }
        };
        let bytes = buffer.as_ref().map_err(Clone::clone).and_then(|buffer| match &buffer.source {
            _ if view_end > buffer.length => Err(BakeErrorKind::Malformed.because(format_args!(
                "it is too short: it has {} bytes, and its view needs {view_end}",
                buffer.length
            ))),
            Source::Memory(bytes) => Ok(bytes[range].to_vec()),
            Source::File(path) => read_part(path, range).map_err(|it| unreadable(path, &it)),
        });
        bytes.map_err(|error| error.within(format_args!("buffer {index}")))
    }
}

/// The files that the buffers name, whether or not a bake has to read them.
pub(super) fn files(
    list: Option<&RawValue>,
    folder: Option<&Path>,
) -> impl Iterator<Item = PathBuf> {
    let mut list = List::<BufferData>::new(list);
    (0..list.len()).filter_map(move |index| {
        let buffer = list.get(index).ok()?;
        paths::resolve_uri(folder, buffer.uri.as_ref().filter(|uri| !uri.starts_with("data:"))?)
            .ok()
    })
}

fn open<'a>(
    list: &mut List<'a, BufferData<'a>>,
    index: usize,
    chunk: Option<&'a [u8]>,
    folder: Option<&Path>,
) -> Result<Buffer<'a>, BakeError> {
    let malformed = |cause| BakeErrorKind::Malformed.because(cause);
    let BufferData { uri, length, extensions } = &*list.get(index)?;
    let Index(length) = length.ok_or_else(|| malformed("it has no `byteLength`"))?;
    let source = match (uri, chunk.filter(|_| index == 0), extensions.0.keys().next()) {
        (Some(uri), ..) => locate(uri, folder)?,
        (None, Some(chunk), _) => Source::Memory(chunk.into()),
        (None, None, None) => return Err(malformed("it has no `uri`, and is no chunk of a GLB")),
        (None, None, Some(extension)) => {
            return Err(BakeErrorKind::Unsupported.because(format_args!(
                "its bytes come from `{}`, which is not read; export without that",
                quote(extension)
            )));
        }
    };
    let (actual, path) = match &source {
        Source::Memory(bytes) => (bytes.len() as u64, None),
        Source::File(path) => {
            (path.metadata().map_err(|error| unreadable(path, &error))?.len(), Some(&**path))
        }
    };
    if actual < length as u64 {
        let cause = format_args!("it is too short: it has {actual} of its {length} bytes");
        return Err(BakeErrorKind::Malformed.because(cause).in_file(path));
    }
    Ok(Buffer { source, length })
}

fn locate(uri: &str, folder: Option<&Path>) -> Result<Source<'static>, BakeError> {
    if let Ok(data) = DataUrl::process(uri) {
        let (bytes, _) = data.decode_to_vec().map_err(|error| {
            BakeErrorKind::Malformed.because(format_args!("its data is not base64: {error}"))
        })?;
        return Ok(Source::Memory(bytes.into()));
    }
    let path = paths::resolve_uri(folder, uri)
        .map_err(|error| error.within(format_args!("cannot read \"{}\"", quote(uri))))?;
    paths::check_regular(&path)?;
    Ok(Source::File(path))
}

fn read_part(path: &Path, range: Range<usize>) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![0; range.len()]);
    file.seek(SeekFrom::Start(range.start as u64))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(path: &Path, error: &io::Error) -> BakeError {
    BakeErrorKind::Unreadable.because(format_args!("cannot read it: {error}")).in_file(Some(path))
}
