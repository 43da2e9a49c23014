//! Replaces a file such that a crash leaves either the old one or the new one, and no litter.
//!
//! The bytes go into a *draft* beside the file, `.name.0.tmp`, which then takes its place. A writer
//! holds a lock on its draft, and takes the next number if another is at work. A draft that nobody
//! holds was left by a process that died, so the next writer removes it.
//!
//! Only who holds the lock on the file that a draft's name stands for may rename or remove that name.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// More writers of one file than this are a sign of a fault.
const MAX_DRAFTS: usize = 1024;

pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = follow_links(path)?;
    let old = target.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    let (mut file, draft) = start_draft(&target)?;
    let written = (|| {
        old.iter().try_for_each(|old| platform::copy_access(old, &file))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&draft, &target)
    })();
    if written.is_err() {
        _ = fs::remove_file(&draft);
    }
    drop(file);
    written.and_then(|()| platform::sync_folder_of(&target))
}

/// The file that a path leads to, which need not exist. To replace a symbolic link itself would leave
/// that file out of date.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MAX_LINKS {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("its symbolic links form a cycle"))
}

/// An empty draft that is locked, and its path.
fn start_draft(target: &Path) -> io::Result<(File, PathBuf)> {
    let name = target.file_name().ok_or_else(|| io::Error::other("it has no file name"))?;
    let path_of = |number: usize| {
        let mut draft = OsString::from(".");
        draft.extend([name, format!(".{number}.tmp").as_ref()]);
        target.with_file_name(draft)
    };
    for number in 0..MAX_DRAFTS {
        let path = path_of(number);
        remove_if_abandoned(&path);
        let file = match platform::exclusive(OpenOptions::new().write(true).create_new(true))
            .open(&path)
        {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            file => file?,
        };
        // Another writer can take it for abandoned before it is locked. Where the file system has no
        // locks, nobody does.
        if !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            && platform::is_at(&file, &path)
        {
            let later = (number + 1..MAX_DRAFTS).map(path_of).take_while(|path| path.exists());
            later.for_each(|path| remove_if_abandoned(&path));
            return Ok((file, path));
        }
    }
    Err(io::Error::other("too many others are writing it"))
}

fn remove_if_abandoned(draft: &Path) {
    if draft.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        && let Ok(file) = platform::exclusive(OpenOptions::new().read(true)).open(draft)
        && file.try_lock().is_ok()
        && platform::is_at(&file, draft)
    {
        // If it stays, the next number is taken.
        _ = fs::remove_file(draft);
    }
}

#[cfg(unix)]
mod platform {
    use std::fs::{File, Metadata, OpenOptions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, fchown};
    use std::path::Path;

    pub(super) fn exclusive(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    /// Whether `path` still names `file`, which its last holder may have renamed or removed.
    pub(super) fn is_at(file: &File, path: &Path) -> bool {
        let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
        let named = path.symlink_metadata().map(identity);
        file.metadata().map(identity).is_ok_and(|held| named.is_ok_and(|named| named == held))
    }

    pub(super) fn copy_access(old: &Metadata, new: &File) -> io::Result<()> {
        // Not every user may give a file away.
        _ = fchown(new, Some(old.uid()), Some(old.gid()));
        new.set_permissions(old.permissions())
    }

    /// Makes a rename last through a loss of power.
    pub(super) fn sync_folder_of(file: &Path) -> io::Result<()> {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        File::open(folder.unwrap_or(Path::new(".")))?.sync_all()
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::{File, Metadata, OpenOptions};
    use std::io;
    use std::path::Path;

    /// Lets nobody else open the file, and its holder rename or remove it.
    pub(super) fn exclusive(options: &mut OpenOptions) -> &mut OpenOptions {
        #[cfg(windows)]
        {
            const FILE_SHARE_DELETE: u32 = 4;
            std::os::windows::fs::OpenOptionsExt::share_mode(options, FILE_SHARE_DELETE);
        }
        options
    }

    /// It has had no other holder since it was opened.
    pub(super) fn is_at(_: &File, _: &Path) -> bool {
        true
    }

    pub(super) fn copy_access(_: &Metadata, _: &File) -> io::Result<()> {
        Ok(())
    }

    pub(super) fn sync_folder_of(_: &Path) -> io::Result<()> {
        Ok(())
    }
}
