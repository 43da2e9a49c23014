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

#[test]
#[cfg(unix)]
fn writing_creates_the_file_that_links_lead_to_and_refuses_a_cycle() {
    use std::os::unix::fs::symlink;
    let folder = TempDir::new().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("cloud")).unwrap();
    symlink("cloud/latest", at("slot")).unwrap();
    symlink("monday", at("cloud/latest")).unwrap();
    save_of(1).write_file(at("slot")).unwrap();
    assert!(at("slot").is_symlink() && at("cloud/latest").is_symlink());
    assert_eq!(fs::read(at("cloud/monday")).unwrap(), save_of(1).as_bytes());

    symlink("loop", at("loop")).unwrap();
    assert_error(&save_of(1).write_file(at("loop")).unwrap_err(), ErrorKind::Io, &["cycle"]);
}

#[test]
#[cfg(unix)]
fn writing_removes_the_drafts_of_dead_writers_and_spares_that_of_a_live_one() {
    let folder = TempDir::new().unwrap();
    let drafts = [0, 1, 2].map(|number| folder.path().join(format!(".slot.{number}.tmp")));
    drafts.iter().for_each(|draft| fs::write(draft, "half a save").unwrap());
    let writer = fs::File::open(&drafts[0]).unwrap();
    writer.lock().unwrap();

    let path = folder.path().join("slot");
    save_of(1).write_file(&path).unwrap();
    assert_eq!(drafts.each_ref().map(|draft| draft.exists()), [true, false, false]);
    writer.unlock().unwrap();
    save_of(2).write_file(&path).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fs::read(&path).unwrap(), save_of(2).as_bytes());
}

#[test]
#[cfg(unix)]
fn writers_of_one_file_never_mix_their_bytes() {
    let folder = TempDir::new().unwrap();
    let (path, saves) = (&folder.path().join("slot"), &[1, 300, 20].map(save_of));
    std::thread::scope(|scope| {
        for save in saves {
            scope.spawn(move || {
                for _ in 0..10 {
                    save.write_file(path).unwrap();
                    let found = fs::read(path).unwrap();
                    assert!(saves.iter().any(|save| save.as_bytes() == found));
                }
            });
        }
    });
}
