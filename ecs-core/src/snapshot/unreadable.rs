//! Says why a checksum cannot read a component or resource, and what to write so that it can.

use crate::component::{ComponentType, Unread};
use crate::error::{Error, ErrorKind};
use crate::util::name::{Label, ShortName};

const MARKS: &str = "mark the field `#[state_hash(with = some_function)]` or `#[state_hash(skip)]`";

/// The component or resource in which something cannot be read.
pub(super) struct Holder {
    label: Label,
    /// The name in its declaration.
    ident: String,
    is_managed: bool,
}

impl Holder {
    pub(super) fn component(ty: &ComponentType) -> Self {
        Self { label: ty.label, ident: ty.options.ident.to_owned(), is_managed: ty.managed }
    }

    pub(super) fn resource(label: Label) -> Self {
        Self { label, ident: label.to_string(), is_managed: false }
    }
}

#[cold]
pub(super) fn refusal(Holder { label: ty, ident, is_managed }: Holder, unread: Unread) -> Error {
    let cause = match unread {
        Unread::InUse(name) => format!(
            "`{ty}` holds a `{}` that is in use\n\
             help: release it first, or mark the field `#[state_hash(skip)]`",
            ShortName(name)
        ),
        Unread::Component(name) => format!(
            "{} is managed, packed or a union, so it is read only through `StateHash`\n\
             help: {} `StateHash` for `{}`, or mark it `#[state_hash(skip)]`",
            if name == (ty.path)() {
                format!("`{ty}`")
            } else {
                format!("`{ty}` holds a `{}`, which", ShortName(name))
            },
            if is_managed { "derive" } else { "implement" },
            ShortName(name)
        ),
        Unread::Type(name) | Unread::Generic(name) => format!(
            "`{ty}` holds a `{}`, which cannot be read\n{}",
            ShortName(name),
            help(name, matches!(unread, Unread::Generic(_)))
        ),
    };
    let message = format!(
        "cannot take a checksum: {cause}\n\
         help: if another crate declares `{ident}`, call `world.leave_out_of_checksums::<{ty}>()`"
    );
    Error::new(ErrorKind::NotHashable, message)
}

/// The help lines for the type with this path, which is all that is known of it here.
fn help(path: &'static str, is_generic: bool) -> String {
    const ADDRESSES: [&str; 5] = ["fn(", "for<", "unsafe ", "extern ", "*"];
    const STANDARD: [&str; 6] = ["core::", "alloc::", "std::", "(", "[", "&"];
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| path.starts_with(start));
    let mut crates = path.split(['<', '(', '[', ' ', '&']).filter_map(|it| it.split_once("::"));
    let is_all_standard = crates.all(|(name, _)| ["core", "alloc", "std"].contains(&name));

    let to_read = if starts_with_any(&ADDRESSES) || path.ends_with("{{closure}}") {
        return format!(
            "help: an address differs between processes; keep an enum or an index in its place\n\
             help: or {MARKS}"
        );
    } else if path.starts_with("dyn ") {
        Some("if the trait is your own, make `StateHash` a supertrait of it".to_owned())
    } else if is_all_standard {
        None
    } else if starts_with_any(&STANDARD) {
        Some("add `#[derive(StateHash)]` to each type of your own in it".to_owned())
    } else {
        let declared = ShortName(path.split('<').next().unwrap_or(path));
        Some(format!("if `{declared}` is your own, add `#[derive(StateHash)]` to it"))
    };
    let bound = is_generic.then(|| "give the generic parameter the bound `StateHash`".to_owned());
    let lines: String =
        to_read.into_iter().chain(bound).map(|it| format!("help: {it}\n")).collect();
    let or = if lines.is_empty() { "" } else { "or " };
    format!("{lines}help: {or}{MARKS}")
}
