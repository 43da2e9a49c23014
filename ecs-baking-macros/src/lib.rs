//! The derive of `ecs-baking`, which re-exports it.

#![forbid(unsafe_code)]

mod expand;
mod options;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use options::Options;

/// Makes a component its own authoring type: its baker adds a clone of it to the node's entity.
///
/// | `#[bake(..)]` | meaning |
/// | --- | --- |
/// | `usage = A \| B` | the flags of `TransformUsage` to ask for; the default is `DYNAMIC` |
/// | `crate = path` | where `ecs-baking` is, if it goes by another name |
///
/// The type must be a `Component` and `Clone`. To be read from a file it needs `Deserialize` too.
///
/// The trait `Bake` has an example of both ways to implement it.
#[proc_macro_derive(Bake, attributes(bake))]
pub fn derive_bake(item: TokenStream) -> TokenStream {
    let input = parse_macro_input!(item as DeriveInput);
    // A mistake must not cost the type its implementation: each use would then fail too.
    let mut options = Options::default();
    let mut output = options
        .read(&input.attrs)
        .err()
        .map_or_else(Default::default, |error| error.into_compile_error());
    output.extend(expand::expand(&input, &options));
    output.into()
}
