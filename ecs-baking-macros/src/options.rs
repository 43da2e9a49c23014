//! Parses and checks `#[bake(..)]`.

use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Path, Token};

const FLAGS: [&str; 6] =
    ["NONE", "RENDERABLE", "DYNAMIC", "WORLD_SPACE", "NON_UNIFORM_SCALE", "MANUAL_OVERRIDE"];

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) usage: Option<Punctuated<Ident, Token![|]>>,
    pub(crate) krate: Option<Path>,
}

impl Options {
    /// Takes in the options up to the first mistake.
    pub(crate) fn read(&mut self, attrs: &[Attribute]) -> syn::Result<()> {
        let mut ours = attrs.iter().filter(|attr| attr.path().is_ident("bake"));
        ours.try_for_each(|attr| attr.parse_nested_meta(|option| self.read_one(&option)))
    }

    fn read_one(&mut self, option: &ParseNestedMeta) -> syn::Result<()> {
        let repeated = if option.path.is_ident("usage") {
            let flags = Punctuated::parse_separated_nonempty(option.value()?)?;
            flags.iter().try_for_each(check_flag)?;
            self.usage.replace(flags).is_some()
        } else if option.path.is_ident("crate") {
            self.krate.replace(option.value()?.parse()?).is_some()
        } else {
            return Err(option.error("`#[bake]` has no such option; it takes `usage` and `crate`"));
        };
        if repeated {
            return Err(syn::Error::new_spanned(&option.path, "this option is given twice"));
        }
        Ok(())
    }
}

fn check_flag(flag: &Ident) -> syn::Result<()> {
    if FLAGS.iter().any(|known| flag == known) {
        return Ok(());
    }
    let message = format!("`{flag}` is no transform usage; use one of {}", FLAGS.join(", "));
    Err(syn::Error::new_spanned(flag, message))
}
