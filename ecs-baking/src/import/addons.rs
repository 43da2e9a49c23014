//! Lists the properties of an object, with the components that Skein and Blenvy pack into one.
//!
//! Skein writes a list of objects whose one key is a type's path: as the extra `skein`, as the
//! `components` of an extension, or both. Blenvy writes the extra `bevy_components`, a text of JSON
//! that maps types' paths to texts of RON.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::document::Extensions;
use super::extensions::SKEIN;
use super::registry::Registry;
use super::value::Dialect;
use crate::diagnostics::error::{BakeError, BakeErrorKind};

type Object = BTreeMap<String, Box<RawValue>>;

pub(super) struct Property {
    pub(super) name: String,
    pub(super) json: Box<RawValue>,
    pub(super) dialect: Dialect,
}

#[derive(Default)]
pub(super) struct Listing {
    /// In the order of their names, so that the order in the file plays no part.
    pub(super) properties: Vec<Property>,
    /// Whether Blender has stripped all of a component, even its type.
    pub(super) has_blank: bool,
}

pub(super) fn list(
    extras: Option<&RawValue>,
    extensions: &Extensions,
    registry: &Registry,
) -> Result<Listing, BakeError> {
    #[derive(Deserialize)]
    struct Skein {
        #[serde(default)]
        components: Vec<Object>,
    }

    let mut extras = extras.map_or(Ok(Object::new()), properties_of)?;
    let is_free = |name: &&str| registry.get(name).is_none() && !registry.ignored.contains(*name);
    let mut take = |name| extras.remove(Some(name).filter(is_free)?);
    let (skein, blenvy) = (take("skein"), take("bevy_components"));

    let mut listing = Listing::default();
    listing.add([extras], Dialect::Typed);
    if let Some(blenvy) = blenvy {
        listing.add([unpack("bevy_components", &blenvy)?], Dialect::Ron);
    }
    if let Some(skein) = skein {
        listing.add(unpack::<Vec<_>>("skein", &skein)?, Dialect::Json);
    } else if let Some(skein) = extensions.get(SKEIN).filter(|_| is_free(&SKEIN)) {
        let Skein { components } = unpack(SKEIN, skein)?;
        listing.has_blank = components.iter().any(Object::is_empty);
        listing.add(components, Dialect::Stripped);
    }
    listing.properties.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(listing)
}

impl Listing {
    fn add(&mut self, objects: impl IntoIterator<Item = Object>, dialect: Dialect) {
        let entries = objects.into_iter().flatten();
        self.properties.extend(entries.map(|(name, json)| Property { name, json, dialect }));
    }
}

/// Extras may be any JSON. Only an object has properties, or a text that holds one.
fn properties_of(extras: &RawValue) -> Result<Object, BakeError> {
    with_json(extras, |json| match json.trim_start().starts_with('{') {
        true => serde_json::from_str(json).map_err(|error| {
            BakeErrorKind::InvalidValue.because(format_args!("its extras are not JSON: {error}"))
        }),
        false => Ok(Object::new()),
    })
}

fn unpack<T: for<'a> Deserialize<'a>>(name: &str, packed: &RawValue) -> Result<T, BakeError> {
    with_json(packed, |json| serde_json::from_str(json)).map_err(|error| {
        BakeErrorKind::InvalidValue.because(format_args!(
            "`{name}` is not as its add-on writes it: {error}; if it is something else, give its \
             name to `Bakery::with_ignored`"
        ))
    })
}

/// Reads a value, or what it holds if it is text.
fn with_json<R>(value: &RawValue, read: impl FnOnce(&str) -> R) -> R {
    let text = value.get().starts_with('"').then(|| serde_json::from_str::<String>(value.get()));
    read(text.and_then(Result::ok).as_deref().unwrap_or(value.get()))
}
