//! A user writes the whole propagation for a type that is not plugged in, without `unsafe`.

use ecs_core::QueryMask;
use ecs_core::prelude::*;
use ecs_transforms::ParentSystem;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[derive(Component, Clone, Copy)]
#[write_group(LocalToWorld)]
struct Slide(f32);

impl Slide {
    fn matrix(self) -> Mat4 {
        held_at(self.0).0
    }
}

struct PlaceRoots;

#[job(chunk, filter = (Without<Parent>, WriteGroups))]
impl PlaceRoots {
    fn execute(&self, slides: &[Slide], worlds: &mut [LocalToWorld]) {
        worlds.iter_mut().zip(slides).for_each(|(world, slide)| world.0 = slide.matrix());
    }
}

struct PlaceDescendants;

#[job(once)]
impl PlaceDescendants {
    fn execute(
        &self,
        mut roots: Query<(&LocalToWorld, &Buffer<Child>), (With<Slide>, Absent<Parent>)>,
        mut nodes: Lookup<(&mut LocalToWorld, &Slide, Option<&Buffer<Child>>), With<Parent>>,
        ours: QueryMask<(WithAspect<(&mut LocalToWorld, &Slide)>, WriteGroups)>,
    ) {
        let nodes = nodes.distinct();
        roots.par_for_each(|(root, children)| {
            let mut stack = vec![(root.0, children)];
            while let Some((above, children)) = stack.pop() {
                for child in children {
                    let Some((world, slide, below)) = nodes.take(child.0) else { continue };
                    if ours.matches(child.0) {
                        world.0 = above * slide.matrix();
                    }
                    stack.extend(below.map(|below| (world.0, below)));
                }
            }
        });
    }
}

#[system(group = Transform, after = ParentSystem)]
fn propagate(mut roots: Jobs<PlaceRoots>, mut descendants: Jobs<PlaceDescendants>) {
    roots.parallel(PlaceRoots);
    descendants.single(PlaceDescendants);
}

#[test]
fn a_users_own_system_places_its_trees_and_respects_overrides() {
    let mut scene = Scene::with_threads(4);
    scene.schedule.add(PropagateSystem);
    let mut tree = |x| {
        let root = scene.spawn((Slide(x), PLANTED));
        let inner = scene.spawn((Slide(0.5), PLANTED, Parent(root)));
        let leaf = scene.spawn((Slide(0.25), along_x(9.0), PLANTED, Parent(inner)));
        let manual = scene.spawn((Slide(0.5), Manual, held_at(-2.0), Parent(root)));
        (x, leaf, scene.spawn((Slide(1.0), PLANTED, Parent(manual))))
    };
    let trees: Vec<_> = (0..500).map(|index| tree(index as f32)).collect();
    for shift in [0.0, 1.0, 2.0] {
        scene.update();
        for &(x, leaf, under_manual) in &trees {
            assert_eq!([scene.x(leaf), scene.x(under_manual)], [x + shift + 0.75, -1.0]);
        }
        scene.query::<&mut Slide, Without<Parent>>().iter_mut().for_each(|slide| slide.0 += 1.0);
    }
}
