//! Finds the type that a name stands for.
//!
//! A path comes first, then a save name or an alias, and last a short path, which must be that of only one type.

use std::borrow::Cow;

use ecs_core::__private::{Dynamic, DynamicFns, Reflected};
use ecs_core::{ComponentType, World};
use ecs_reflect_serde::{short_path, type_path};

use crate::error::{Error, ErrorKind, quoted};
use crate::types::{TypeInfo, Types};

/// A component type that was found by name, reflected or not. Keep it to read many entities.
#[derive(Clone, Copy, Debug)]
pub struct NamedComponent<'t> {
    pub(crate) ty: &'static ComponentType,
    pub(crate) info: Option<&'t TypeInfo>,
}

impl<'t> NamedComponent<'t> {
    /// Its description.
    pub fn ty(self) -> &'static ComponentType {
        self.ty
    }

    /// What is known of it, if it is reflected.
    pub fn info(self) -> Option<&'t TypeInfo> {
        self.info
    }

    /// What it is listed under.
    pub fn path(self) -> Cow<'t, str> {
        self.info.map_or_else(|| type_path(Dynamic::name(self.ty)).into(), |it| it.path().into())
    }

    pub(crate) fn reflected(self) -> Result<(&'t Reflected, &'static DynamicFns), Error> {
        let reflected = self.info.and_then(|info| info.component.as_ref());
        reflected.and_then(|it| Some((it, it.component?))).ok_or_else(|| {
            let cause = match self.ty {
                ty if Dynamic::is_managed(ty) => "it is `managed`, and so only listed".to_owned(),
                ty if Dynamic::is_read_only(ty) => {
                    "it is not reflected, and only the world itself keeps it".to_owned()
                }
                ty => format!(
                    "it is not reflected\nhelp: derive `Serialize` and `Deserialize` for it, and add \
                     `#[component(save = \"..\")]` or call `types.register::<{ty}>()`"
                ),
            };
            Error::new(ErrorKind::NotReflected, cause)
        })
    }
}

fn only<T>(
    name: &str,
    mut found: Vec<T>,
    path: impl Fn(&T) -> String,
    sort: &str,
) -> Result<T, Error> {
    let (mut paths, name) = (Vec::from_iter(found.iter().map(path)), quoted(name));
    paths.sort();
    let message = match paths.len() {
        0 => format!("no {sort} is called {name}"),
        1 => return Ok(found.remove(0)),
        _ => format!("{name} may be `{}`\nhelp: give the whole path", paths.join("` or `")),
    };
    Err(Error::new(
        if paths.is_empty() { ErrorKind::UnknownType } else { ErrorKind::AmbiguousName },
        message,
    ))
}

impl Types {
    /// The reflected type with this path, save name, alias or short path.
    ///
    /// # Errors
    ///
    /// If there is none, or several.
    pub fn find(&self, name: &str) -> Result<&TypeInfo, Error> {
        self.find_among(name, "reflected type", |_| true)
    }

    pub(crate) fn find_among(
        &self,
        name: &str,
        sort: &str,
        is_wanted: impl Fn(&TypeInfo) -> bool,
    ) -> Result<&TypeInfo, Error> {
        if let Some(exact) = self.exactly(name, &is_wanted) {
            return Ok(exact);
        }
        let found = self.named(name).filter(|info| is_wanted(info)).collect();
        only(name, found, |info: &&TypeInfo| info.path().to_owned(), sort)
    }

    fn exactly(&self, name: &str, is_wanted: &dyn Fn(&TypeInfo) -> bool) -> Option<&TypeInfo> {
        self.at_path(name).filter(|info| is_wanted(info)).or_else(|| {
            let is_exact =
                |info: &&TypeInfo| [info.save_name(), info.alias()].contains(&Some(name));
            let mut exact = self.named(name).filter(is_exact).filter(|info| is_wanted(info));
            exact.next().filter(|_| exact.next().is_none())
        })
    }

    /// As [`find`](Self::find), among the components that are reflected or that the world has had.
    ///
    /// # Errors
    ///
    /// If there is none, or several.
    pub fn find_component(&self, world: &World, name: &str) -> Result<NamedComponent<'_>, Error> {
        let named =
            |info| Some(NamedComponent { ty: TypeInfo::component(info)?, info: Some(info) });
        if let Some(exact) = self.exactly(name, &|info| info.component().is_some()).and_then(named)
        {
            return Ok(exact);
        }
        // Each name holds the last word of its type, which spares most types the making of their paths.
        let word = name.rsplit([':', '<']).next().unwrap_or(name);
        let others = Dynamic::known_types(world).filter(|ty| Dynamic::name(ty).contains(word));
        let others = others.map(|ty| self.component(ty)).filter(|other| other.info.is_none());
        let others = others.filter(|it| it.path() == name || short_path(&it.path()) == name);
        let found = self.named(name).filter_map(named).chain(others).collect();
        only(name, found, |it| it.path().into_owned(), "component")
    }

    /// The same for a type that is at hand, as from `World::components_of`.
    pub fn component(&self, ty: &'static ComponentType) -> NamedComponent<'_> {
        NamedComponent { ty, info: self.of_component(ty) }
    }

    /// Every component that is reflected or that the world has had, sorted by path.
    pub fn components(&self, world: &World) -> Vec<NamedComponent<'_>> {
        let others = Dynamic::known_types(world).filter(|ty| self.of_component(ty).is_none());
        let all = self.iter().filter_map(TypeInfo::component).chain(others);
        let mut all = Vec::from_iter(all.map(|ty| self.component(ty)));
        all.sort_by_cached_key(|it| it.path());
        all
    }
}
