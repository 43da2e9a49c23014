//! Spells the program in Rust, as a user of each framework would.

use clap::ValueEnum;

use crate::program::{
    self, COMPONENTS, ENTITIES_PER_MODULE, Extra, FRAMES, MODULES, SYSTEMS, System,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Framework {
    /// ecs-core
    Ours,
    /// bevy_ecs with `multi_threaded`, without its default `bevy_reflect` and `backtrace`
    Bevy,
    /// bevy_ecs with `multi_threaded` and all its default features
    BevyDefault,
}

const OUR_HEAD: &str = "use ecs_core::prelude::*;

#[derive(Component)]
struct Score(u64);
";

const BEVY_HEAD: &str = "use bevy_ecs::prelude::*;

#[derive(Resource)]
struct Score(u64);

#[derive(Resource)]
struct Time(f32);

impl Time {
    fn delta(&self) -> f32 { self.0 }
}
";

impl Framework {
    pub fn source(self, edited: bool) -> String {
        let head = self.pick(OUR_HEAD, BEVY_HEAD);
        let modules = join(0..MODULES, "\n", |module| self.module(module, edited));
        let start = self.pick(
            "let mut schedule = Schedule::new();\n    world.spawn(Score(0));",
            "let mut schedule = Schedule::default();\n    world.insert_resource(Score(0));\n    \
             world.insert_resource(Time(0.25));",
        );
        let spawn = join(0..MODULES, "\n    ", |module| format!("m{module}::spawn(&mut world);"));
        let systems = join(0..MODULES, ", ", |module| format!("m{module}::systems()"));
        let add = self.pick(
            join(0..MODULES, "\n    ", |module| format!("m{module}::add_systems(&mut schedule);")),
            format!("schedule.add_systems(({systems}).chain_ignore_deferred());"),
        );
        let frame =
            self.pick("schedule.update(&mut world, 0.25).unwrap();", "schedule.run(&mut world);");
        let score = self.pick("world.single::<Score>().unwrap().0", "world.resource::<Score>().0");
        let sums = join(0..MODULES, " + ", |module| format!("m{module}::checksum(&mut world)"));
        format!(
            "{head}
{modules}
fn main() {{
    let mut world = World::new();
    {start}
    {spawn}
    {add}
    for _ in 0..{FRAMES} {{
        {frame}
    }}
    println!(\"{{:x}}\", {score} + {sums});
}}
"
        )
    }

    fn module(self, module: usize, edited: bool) -> String {
        let components = join(COMPONENTS, "\n", |(name, fields)| {
            format!(
                "    #[derive(Component, Clone, Copy, Default)]
    struct {name} {{ value: f32, {fields} }}\n"
            )
        });
        let systems = join(SYSTEMS.iter().enumerate(), "\n", |(index, system)| {
            self.system(system, program::rate(module, index, edited))
        });
        let add = self.pick(
            format!(
                "pub fn add_systems(schedule: &mut Schedule) {{ schedule.add_all(({})); }}",
                join(&SYSTEMS, ", ", |System { name, .. }| {
                    format!("{}{}System", name[..1].to_uppercase(), &name[1..])
                })
            ),
            format!(
                "pub fn systems() -> bevy_ecs::schedule::ScheduleConfigs<\
                 bevy_ecs::system::ScheduleSystem> {{ ({}).chain_ignore_deferred() }}",
                join(&SYSTEMS, ", ", |system| system.name.to_owned())
            ),
        );
        let values =
            join(COMPONENTS, ", ", |(name, _)| format!("{name} {{ value, ..Default::default() }}"));
        let all = join(COMPONENTS, ", ", |(name, _)| format!("&{name}"));
        let query = self.pick(
            format!("world.query::<({all}), ()>().iter()"),
            format!("world.query::<({all})>().iter(world)"),
        );
        let bits =
            join(0..COMPONENTS.len(), " + ", |at| format!("u64::from(all.{at}.value.to_bits())"));
        format!(
            "mod m{module} {{
    use super::*;

    #[derive(Component, Clone, Copy)]
    struct Tag;

{components}
{systems}
    {add}

    pub fn spawn(world: &mut World) {{
        let values = (0..{ENTITIES_PER_MODULE}).map(|index| index as f32);
        world.spawn_batch(values.map(|value| ({values})));
    }}

    pub fn checksum(world: &mut World) -> u64 {{
        {query}.map(|all| {bits}).sum()
    }}
}}
"
        )
    }

    fn system(self, system: &System, rate: f32) -> String {
        let name = system.name;
        let tag = self.pick(
            "commands.insert(entity, Tag);",
            "commands.command_scope(|mut commands| { commands.entity(entity).insert(Tag); });",
        );
        let body = system.body.replace("RATE", &format!("{rate:?}")).replace("TAG", tag);
        let extra = system.extra.map_or("", |extra| match extra {
            Extra::Time => self.pick(", time: Time", ", time: Res<Time>"),
            Extra::Commands => {
                self.pick(", mut commands: Commands", ", commands: ParallelCommands")
            }
            Extra::Score => self.pick(", score: Single<&Score>", ", score: Res<Score>"),
            Extra::ScoreMut => {
                self.pick(", mut score: Single<&mut Score>", ", mut score: ResMut<Score>")
            }
        });
        if system.parallel && self == Self::Ours {
            let filter = system.filter.map_or(String::new(), |it| format!(", filter = {it}"));
            let data = join(system.data, ", ", |(name, ty)| format!("{name}: {ty}"));
            return format!(
                "    #[system(parallel{filter})]
    fn {name}({data}{extra}) {{
        {body}
    }}\n"
            );
        }

        let types = join(system.data, " ", |(_, ty)| format!("{ty},"));
        let item = join(system.data, " ", |(name, ty)| {
            format!("{}{name},", if ty.starts_with("&mut") { self.pick("", "mut ") } else { "" })
        });
        let filter = system.filter.unwrap_or("()");
        let (binding, each) = if system.parallel {
            ("mut query", format!("query.par_iter_mut().for_each(|({item})| {{ {body} }});"))
        } else {
            ("query", format!("for ({item}) in query {{ {body} }}"))
        };
        let attribute = self.pick("#[system]\n    ", "");
        format!(
            "    {attribute}fn {name}({binding}: Query<({types}), {filter}>{extra}) {{
        {each}
    }}\n"
        )
    }

    fn pick<T>(self, ours: T, bevy: T) -> T {
        if self == Self::Ours { ours } else { bevy }
    }
}

fn join<T>(items: impl IntoIterator<Item = T>, gap: &str, spell: impl Fn(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(gap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edit_changes_one_line() {
        for framework in Framework::value_variants() {
            let [before, after] = [false, true].map(|edited| framework.source(edited));
            assert_eq!(before.lines().zip(after.lines()).filter(|(a, b)| a != b).count(), 1);
        }
    }
}
