//! The state of a schedule's members, as a save keeps it. Each is known by its name, so a later build may have others.

use std::any::TypeId;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Schedule;
use super::clock::is_step;
use super::frame::{Body, Node};
use crate::error::{Error, ErrorKind, Faults};
use crate::events::saved::{Positions, Ranks};
use crate::param::saved::{ArrayUse, SavedParams, lacks_serde};
use crate::param::{ParamImages, Switch};
use crate::state::{ErasedValue, Image, SaveReader, SaveWriter, StoredValues};
use crate::system::SystemRunner;
use crate::util::panics::Panics;
use crate::world::{Moment, StateImages, World};

const STAGES: [&str; 5] = ["on_create", "on_start", "update", "on_stop", "on_destroy"];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedSchedule {
    members: BTreeMap<String, SavedMember>,
    /// By the name of the element's type.
    arrays: BTreeMap<String, StoredValues>,
}

#[derive(Serialize, Deserialize, Default)]
#[serde(deny_unknown_fields)]
struct SavedMember {
    /// The rank among the events at which it was switched off.
    off: Option<u64>,
    stay: Option<u64>,
    step: Option<f32>,
    created: bool,
    running: bool,
    last_version: u64,
    fields: StoredValues,
    params: SavedParams,
}

/// What has been read for each member, and can no longer be refused.
pub(crate) struct LoadedSchedule {
    /// `None` for one that the save does not know. With the image of its fields.
    members: Vec<Option<(SavedMember, Option<Image>)>>,
    params: ParamImages,
    arrays: StateImages,
    left_out: Vec<TypeId>,
    /// The names of values that nothing has taken.
    pub(crate) unknown: Vec<String>,
}

impl SystemRunner {
    /// Whether a save is to hold its fields.
    fn has_fields(&self, left_out: &[TypeId]) -> bool {
        size_of_val(self.system()) > 0 && !left_out.contains(&self.system().spec().label.id)
    }

    fn stages(&mut self) -> impl Iterator<Item = (&'static str, &mut crate::param::ParamList)> {
        let stages = STAGES.into_iter().zip(self.system().spec().stages);
        stages.filter_map(|(name, signature)| signature.map(|_| name)).zip(self.functions())
    }

    fn save(&mut self, left_out: &[TypeId], saved: &mut SavedMember, faults: &mut Faults) {
        (saved.created, saved.running, saved.last_version) =
            (self.created, self.running, self.status.last_version);
        let (origin, ty) = (self.status.origin(), self.system().spec().label);
        if self.has_fields(left_out) {
            let fields = SaveWriter::gather(|to| match self.system_mut().as_state() {
                Some(state) => state.save_any(to),
                None => {
                    let message = format!(
                        "cannot save its fields\nhelp: give `{ty}` `#[derive(WorldState)]`, with `#[world_state(save = \"stable.name\")]` \
                        or `#[world_state(no_save)]`; if another crate declares it, call `leave_out_of_saves::<{ty}>()`"
                    );
                    Err(Error::new(ErrorKind::NotSaveable, message))
                }
            });
            fields.map_or_else(
                |error| faults.push(error.within(&origin)),
                |fields| saved.fields = fields,
            );
        }
        self.stages()
            .for_each(|(stage, params)| params.save(stage, left_out, &mut saved.params, faults));
    }

    /// Takes from `saved` what it has used.
    fn load(
        &mut self,
        settings: (&[TypeId], u64),
        saved: &mut SavedMember,
        images: &mut ParamImages,
    ) -> Result<Option<Image>, Error> {
        self.stages().try_for_each(|(stage, params)| {
            params.load(stage, settings, &mut saved.params, images)
        })?;
        let (origin, has_fields) = (self.status.origin(), self.has_fields(settings.0));
        let image = match self.system_mut().as_state().filter(|_| has_fields) {
            Some(state) => SaveReader::with_stored(&saved.fields, |from| state.load_any(from))
                .map_err(|error| error.within(&origin))?,
            None => None,
        };
        saved
            .fields
            .retain(|_| image.is_none() && !settings.0.contains(&self.system().spec().label.id));
        Ok(image)
    }
}

/// It must have met the world.
impl Schedule {
    /// The name of each member that is kept, with a mark for each namesake before it.
    fn saved_names(&self) -> Vec<Option<String>> {
        let name = |(place, node): (usize, &Node)| {
            let namesakes = self.nodes[..place]
                .iter()
                .filter(|it| it.is_kept && it.spec.name == node.spec.name)
                .count();
            node.is_kept.then(|| format!("{}{}", node.spec.name, "'".repeat(namesakes)))
        };
        self.nodes.iter().enumerate().map(name).collect()
    }

    pub(crate) fn keeps_systems(&self) -> bool {
        self.nodes.iter().any(|node| node.is_kept && matches!(node.body, Body::System(_)))
    }

    pub(crate) fn left_out_of_saves(&self, world: &World) -> Vec<TypeId> {
        self.left_out.iter().chain(&world.left_out.of_saves).copied().collect()
    }

    /// Each that a kept system uses, once.
    fn saved_arrays(&mut self, left_out: &[TypeId]) -> Vec<(String, ArrayUse)> {
        let mut arrays = Vec::new();
        for node in self.nodes.iter_mut().filter(|node| node.is_kept) {
            if let Body::System(runner) = &mut node.body {
                runner.functions().for_each(|params| params.list_arrays(&mut arrays));
            }
        }
        arrays.retain(|(ty, _)| !left_out.contains(&ty.label.id));
        arrays.sort_by_key(|(ty, codec)| ((ty.label.path)(), codec.is_none()));
        arrays.dedup_by_key(|(ty, _)| ty.label.id);
        let short = |(ty, _): &ArrayUse| ty.label.to_string();
        let name =
            |it: &ArrayUse| match arrays.iter().filter(|other| short(other) == short(it)).count() {
                1 => short(it),
                _ => (it.0.label.path)().to_owned(),
            };
        arrays.iter().map(|it| (name(it), *it)).collect()
    }

    pub(crate) fn save_members(
        &mut self,
        world: &World,
        ranks: &Ranks,
        faults: &mut Faults,
    ) -> SavedSchedule {
        let (left_out, mut members, mut arrays) =
            (self.left_out_of_saves(world), BTreeMap::new(), BTreeMap::new());
        for (name, node) in self
            .saved_names()
            .into_iter()
            .zip(&mut self.nodes)
            .filter_map(|(name, node)| Some((name?, node)))
        {
            let off = node
                .switch()
                .position()
                .filter(|_| node.keeps_switch())
                .map(|position| ranks.of(position));
            let mut saved = SavedMember {
                off,
                stay: node.stay,
                step: node.clock().and_then(|it| it.step()),
                ..SavedMember::default()
            };
            if let Body::System(runner) = &mut node.body {
                runner.save(&left_out, &mut saved, faults);
            }
            members.insert(name, saved);
        }
        for (name, (ty, codec)) in self.saved_arrays(&left_out) {
            let values = SaveWriter::gather(|to| {
                let codec = codec.ok_or_else(|| lacks_serde(&"an array", &ty.label))?;
                world.state_of(ty).1.typed::<ErasedValue>().save_with(codec, to)
            });
            values
                .map_or_else(|error| faults.push(error), |values| _ = arrays.insert(name, values));
        }
        SavedSchedule { members, arrays }
    }

    /// It changes nothing. No run lies after `version`.
    pub(crate) fn stage_members(
        &mut self,
        world: &World,
        mut saved: SavedSchedule,
        version: u64,
    ) -> Result<LoadedSchedule, Error> {
        let (left_out, mut members, mut unknown) =
            (self.left_out_of_saves(world), Vec::new(), Vec::new());
        let (mut params, mut arrays) = (ParamImages::default(), StateImages::default());
        let mut note_rest = |name: &str, member: &SavedMember| {
            unknown.extend(member.fields.iter().map(|(name, ..)| name.clone()));
            let kept = member.params.iter().filter(|(_, param)| !param.values.is_empty());
            unknown.extend(kept.map(|(path, _)| format!("{name}/{path}")));
        };
        for (name, node) in self.saved_names().into_iter().zip(&mut self.nodes) {
            let Some((name, mut member)) = name.and_then(|name| saved.members.remove_entry(&name))
            else {
                members.push(None);
                continue;
            };
            if member.step.is_some_and(|step| !is_step(step)) {
                return Err(Error::new(
                    ErrorKind::DamagedSave,
                    format!("the save is damaged: `{name}` has no such step"),
                ));
            }
            member.last_version = member.last_version.min(version);
            let fields = match &mut node.body {
                Body::System(runner) => {
                    runner.load((&left_out, version), &mut member, &mut params)?
                }
                _ => None,
            };
            note_rest(&name, &member);
            members.push(Some((member, fields)));
        }
        saved.members.iter().for_each(|(name, member)| note_rest(name, member));
        for (name, ty, codec) in self
            .saved_arrays(&left_out)
            .into_iter()
            .filter_map(|(name, (ty, codec))| Some((name, ty, codec?)))
        {
            let values = saved.arrays.remove(&name).unwrap_or_default();
            let image =
                SaveReader::with_stored(&values, |from| ErasedValue::load_with(codec, from));
            arrays.push(
                ty,
                image.map_err(|error| error.within(&format_args!("the array of `{name}`")))?,
                0,
            );
        }
        unknown.extend(
            saved.arrays.into_iter().filter(|(_, values)| !values.is_empty()).map(|(name, _)| name),
        );
        Ok(LoadedSchedule { members, params, arrays, left_out, unknown })
    }

    /// For a world that has just started over from a save. What `loaded` replaces is dropped with it.
    pub(crate) fn resume_members(
        &mut self,
        world: &mut World,
        loaded: Option<&mut LoadedSchedule>,
        positions: Positions,
        panics: &mut Panics,
    ) {
        self.forget_versions();
        self.seen = Moment { branch: world.core.lineage.branch(), version: world.core.version() };
        self.share_clocks(&mut world.core);
        self.last_time = world.core.time;
        let Some(LoadedSchedule { members, params, arrays, left_out, .. }) = loaded else { return };
        arrays.commit(world, panics);
        let mut images = params.iter_mut();
        for (node, (saved, fields)) in
            self.nodes.iter_mut().zip(members).filter_map(|(node, it)| Some((node, it.as_mut()?)))
        {
            let switch = Switch::off_since(saved.off.map(|rank| positions.of(rank)));
            if node.keeps_switch() {
                (node.switch, node.stay) = (switch.clone(), saved.stay);
            }
            match &mut node.body {
                Body::Group { clock: Some(clock), .. } => {
                    saved.step.into_iter().for_each(|step| clock.set_step(step))
                }
                Body::System(runner) => {
                    (runner.created, runner.running, runner.status.switch) =
                        (saved.created, saved.running, switch);
                    (runner.status.version, runner.status.last_version) =
                        (saved.last_version, saved.last_version);
                    self.created &= saved.created;
                    if let (Some(state), Some(image)) = (runner.system_mut().as_state(), fields) {
                        panics.hold(|| state.restore_any(image));
                    }
                    runner
                        .functions()
                        .for_each(|params| params.restore(left_out, &mut images, panics));
                }
                _ => {}
            }
        }
    }
}
