//! Only a required type against an excluded one keeps two queries apart.

use ecs_core::prelude::*;

#[derive(Component)]
struct A(f32);

#[derive(Component)]
struct B(f32);

#[derive(Component)]
struct C(f32);

#[derive(Component)]
#[component(enableable)]
struct Active;

#[system]
fn optional(_without: Query<&mut B, Without<A>>, _maybe: Query<(&mut B, Option<&A>)>) {}

#[system]
fn any_of(_without: Query<&mut B, Without<A>>, _either: Query<&mut B, Or<(With<A>, With<C>)>>) {}

#[system]
fn enableable(_on: Query<&mut B, With<Active>>, _off: Query<&mut B, Without<Active>>) {}

#[system]
fn bits(_switches: Query<EnabledMut<Active>>, _active: Query<&A, With<Active>>) {}

#[system]
fn versions(_writer: Query<&mut A>, _changed: Query<&B, Changed<A>>) {}

fn main() {}
