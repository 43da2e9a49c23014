//! Fields that hold no id need no mark, even inside a plain struct.

#![allow(dead_code)]

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Condvar, Mutex, OnceLock, RwLock, Weak, mpsc};

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

struct Plain {
    text: (String, &'static str, std::borrow::Cow<'static, str>, std::path::PathBuf),
    maps: HashMap<u8, BTreeMap<String, Vec<Plain>>>,
    locks: (Arc<Mutex<Vec<u8>>>, Arc<RwLock<f32>>, Arc<AtomicU32>, Condvar, OnceLock<u8>, Weak<u8>),
    system: (std::fs::File, std::time::Instant, std::net::TcpStream, mpsc::Sender<String>),
    maths: (Mat4, Quat, fastrand::Rng, serde_json::Value),
    callback: fn(&mut World, Entity),
}

#[derive(Component)]
struct Everything(Plain, Option<Box<Plain>>, Mutex<mpsc::Receiver<u8>>);

#[derive(Component)]
struct Callback(fn(&mut World, Entity));

#[derive(Component)]
#[component(managed)]
struct Local(Rc<RefCell<Vec<u8>>>, Rc<Cell<u8>>, *mut u8, #[entities(skip)] Box<dyn Fn()>);

fn main() {
    let mut world = World::new();
    let button = world.spawn(Callback(|world, entity| world.despawn(entity).unwrap()));
    world.get::<Callback>(button).unwrap().0(&mut world, button);
    assert!(world.is_empty());
}
