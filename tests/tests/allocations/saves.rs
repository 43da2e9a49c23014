//! A save that claims absurd sizes costs little memory.

use ecs_core::ErrorKind::{DamagedSave, NotASave, TruncatedSave};
use ecs_core::prelude::*;
use stats_alloc::Region;

use crate::ALLOCATOR;
use crate::forge::*;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[component(save = "list")]
struct List(Vec<String>);

#[test]
fn absurd_sizes_are_refused_without_a_large_allocation() {
    let _turn = crate::take_turn();
    let mut world = World::with_threads(1);
    let mut refusal = |load: &dyn Fn(&mut World) -> ecs_core::Error| {
        let region = Region::new(ALLOCATOR);
        let error = load(&mut world);
        assert!(region.change().bytes_allocated < 16 * 1024, "{:?}: {error}", region.change());
        assert!(world.is_empty());
        error.kind()
    };

    // An array, a map, a string, bytes and an extension, each of the greatest length.
    for marker in [0xdd, 0xdf, 0xdb, 0xc6, 0xc9] {
        let huge = [marker, 0xff, 0xff, 0xff, 0xff, 1];
        let list = |values| forge_packed(&[(heading("list", json!({})), values)]);
        let roster = seal(&[&b"\x81\xa6living"[..], &huge].concat());
        for save in
            [roster, list(huge.to_vec()), list(array(&[huge])), list(array(&[array(&[huge])]))]
        {
            assert_eq!(refusal(&|world| world.load(&save).unwrap_err()), DamagedSave);
        }
    }

    let mut claims_much = seal(&[]);
    claims_much[12..16].fill(0xff);
    assert_eq!(refusal(&|world| world.load(&claims_much).unwrap_err()), TruncatedSave);
    for (start, kind) in
        [(claims_much, TruncatedSave), (seal(&[]), DamagedSave), (vec![], NotASave)]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, start).unwrap();
        file.as_file().set_len(64 << 20).unwrap();
        assert_eq!(refusal(&|world| world.load_file(&file).unwrap_err()), kind);
    }
}
