//! The methods that describe the server and the program's types.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Context, METHODS, parse};
use crate::rpc::Reply;

/// The version of Bevy whose protocol this is. Clients choose the names of methods by it.
const PROTOCOL: &str = "0.19.0";

pub(super) fn discover(context: &mut Context<'_>, _: Value) -> Reply {
    let methods =
        Vec::from_iter(METHODS.iter().map(|(name, _)| json!({"name": name, "params": []})));
    let program = std::env::current_exe().unwrap_or_default();
    let name = program.file_stem().map_or("game".into(), |name| name.to_string_lossy());
    Ok(json!({
        "openrpc": "1.3.2",
        "info": {"title": concat!("ecs-remote ", env!("CARGO_PKG_VERSION")), "version": PROTOCOL},
        "methods": methods,
        "servers": [{"name": name, "url": format!("http://127.0.0.1:{}", context.session.port)}],
    })
    .into())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SchemaFilter {
    with_crates: Vec<String>,
    without_crates: Vec<String>,
    type_limit: RoleFilter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RoleFilter {
    with: Vec<String>,
    without: Vec<String>,
}

impl SchemaFilter {
    /// A type of no crate, such as `f32`, passes the filters of crates.
    fn admits(&self, entry: &Value) -> bool {
        let (krate, roles) = (&entry["crateName"], entry["reflectTypes"].as_array());
        let is_of = |crates: &[String]| crates.iter().any(|name| krate == name);
        let plays = |any: &[String]| {
            roles.into_iter().flatten().any(|role| any.iter().any(|it| role == it))
        };
        (krate.is_null() || self.with_crates.is_empty() || is_of(&self.with_crates))
            && (self.type_limit.with.is_empty() || plays(&self.type_limit.with))
            && !is_of(&self.without_crates)
            && !plays(&self.type_limit.without)
    }
}

pub(super) fn schema(context: &mut Context<'_>, params: Value) -> Reply {
    let filter: SchemaFilter = parse(params)?;
    let RoleFilter { with, without } = &filter.type_limit;
    for names in [&filter.with_crates, &filter.without_crates, with, without] {
        context.check_names(names.len())?;
    }
    let session = &mut *context.session;
    let all = session.schema.get_or_insert_with(|| session.types.brp_schema());
    let admitted = all.iter().filter(|(_, entry)| filter.admits(entry));
    Ok(Map::from_iter(admitted.map(|(path, entry)| (path.clone(), entry.clone()))).into())
}

pub(super) fn presets(context: &mut Context<'_>, _: Value) -> Reply {
    let defaults = (context.types().iter())
        .filter_map(|ty| Some((ty.path().to_owned(), json!({"default": ty.default_value()?}))));
    Ok(Map::from_iter(defaults).into())
}
