//! Saves on disk.

use std::error::Error as _;
use std::fs;
use std::io::Read;

use tempfile::TempDir;

use crate::saves::common::*;

fn save_of(count: u32) -> Save {
    let mut world = world();
    world.spawn_batch((0..count).map(Health));
    world.save().unwrap()
}

#[test]
fn writing_replaces_the_file_and_never_writes_into_the_old_one() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("slot 1 – Würfel.save");
    save_of(100).write_file(&path).unwrap();
    let mut reader = fs::File::open(&path).unwrap();
    save_of(2).write_file(&path).unwrap();

    let mut old = Vec::new();
    reader.read_to_end(&mut old).unwrap();
    assert_eq!(old, save_of(100).as_bytes());
    assert_eq!(world().load_file(&path).unwrap().entities().len(), 2);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "no temporary file stays");
}

#[test]
fn a_path_that_cannot_be_used_is_named_with_the_cause() {
    let folder = TempDir::new().unwrap();
    let missing = folder.path().join("absent/one.save");
    for error in
        [save_of(1).write_file(&missing).unwrap_err(), world().load_file(&missing).unwrap_err()]
    {
        assert_error(&error, ErrorKind::Io, &["one.save"]);
        let cause = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
        assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
    }
    assert_error(
        &save_of(1).write_file(&folder).unwrap_err(),
        ErrorKind::Io,
        &["not a regular file"],
    );
    assert_eq!(world().load_file(&folder).unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let folder = TempDir::new().unwrap();
    let (path, bytes) = (folder.path().join("bad.save"), save_of(3).into_bytes());
    let cases = [
        (&bytes[..0], ErrorKind::TruncatedSave),
        (&bytes[..30], ErrorKind::TruncatedSave),
        (&bytes[1..], ErrorKind::NotASave),
        (&bytes.repeat(2), ErrorKind::DamagedSave),
    ];
    for (content, kind) in cases {
        fs::write(&path, content).unwrap();
        assert_error(&world().load_file(&path).unwrap_err(), kind, &["bad.save"]);
    }
}

#[test]
#[cfg(unix)]
fn writing_follows_a_symbolic_link_and_keeps_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = TempDir::new().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    save_of(1).write_file(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), save_of(1).as_bytes());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
