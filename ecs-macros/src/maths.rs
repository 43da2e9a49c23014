//! Guesses from the text of a job's body whether its loop vectorises, and whether it has enough work to pay for
//! transposing. A wrong guess costs time, and changes no result.

use proc_macro2::Ident;
use quote::{ToTokens, format_ident};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Macro, Path, Signature};

use crate::tokens::mentions;

/// From about this many operations on, a body gains more from a tile than the tile costs.
const HEAVY_FROM: usize = 14;

/// Functions of numbers, vectors and transforms that vectorise, by what each costs.
const KNOWN: [(usize, &str); 4] = [
    (
        0,
        "new splat from into delta elapsed tick get clone x y z xy xz truncate extend to_bits from_bits",
    ),
    (
        2,
        "abs min max clamp signum copysign floor ceil round trunc fract powi is_finite is_nan \
         wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub rotate_left rotate_right set",
    ),
    (6, "dot cross lerp length_squared distance_squared recip perp translate apply_scale"),
    (
        14,
        "sqrt length length_recip distance normalize normalize_or_zero normalize_or try_normalize reflect \
          clamp_length clamp_length_max clamp_length_min move_towards project_onto reject_from \
          rotate_x rotate_y rotate_z",
    ),
];

/// Calls into the platform's maths, and names that go with glam's SIMD values.
const SCALAR: &str = "sin cos tan sin_cos asin acos atan atan2 exp exp2 ln log2 log10 powf cbrt hypot mul_add rem_euclid \
                      Quat Vec4 Vec3A Mat2 Mat3A Mat4 Affine3A rotation";

/// Parameters whose use is a call.
const CALLING: [&str; 4] = ["Commands", "Emit", "Query", "Lookup"];

/// Whether the job has a parameter that keeps any loop scalar.
pub(crate) fn has_calling_param(sig: &Signature) -> bool {
    CALLING.iter().any(|name| mentions(sig.inputs.to_token_stream(), name))
}

/// The variant of `ecs_core`'s `Maths` for a body.
pub(crate) fn judge(body: &mut Block) -> Ident {
    let mut tally = Tally::default();
    tally.visit_block_mut(body);
    format_ident!(
        "{}",
        match tally {
            Tally { is_scalar: true, .. } => "Scalar",
            Tally { is_opaque: true, .. } => "Opaque",
            Tally { cost: HEAVY_FROM.., .. } => "Heavy",
            _ => "Light",
        }
    )
}

#[derive(Default)]
struct Tally {
    cost: usize,
    is_opaque: bool,
    is_scalar: bool,
}

fn is_among(name: &Ident, names: &str) -> bool {
    names.split_whitespace().any(|other| name == other)
}

impl Tally {
    fn call(&mut self, name: &Ident) {
        match KNOWN.iter().find(|(_, names)| is_among(name, names)) {
            Some((cost, _)) => self.cost += cost,
            // A capital letter starts a struct or a variant.
            None => self.is_opaque |= !name.to_string().starts_with(char::is_uppercase),
        }
    }
}

impl VisitMut for Tally {
    fn visit_ident_mut(&mut self, name: &mut Ident) {
        self.is_scalar |= is_among(name, SCALAR);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let is_free =
            |name: &Ident| name == "matches" || name.to_string().starts_with("debug_assert");
        self.is_scalar |= !last(&call.path).is_some_and(is_free);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Binary(binary) if matches!(binary.op, BinOp::Div(_) | BinOp::DivAssign(_)) => {
                self.cost += 6
            }
            Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) => self.cost += 1,
            Expr::If(_) | Expr::Match(_) => self.cost += 2,
            Expr::MethodCall(call) => self.call(&call.method),
            Expr::Call(call) => match &*call.func {
                Expr::Path(function) if let Some(name) = last(&function.path) => self.call(name),
                _ => self.is_opaque = true,
            },
            Expr::Index(index) => self.is_scalar |= !matches!(*index.index, Expr::Lit(_)),
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Try(_) => {
                self.is_scalar = true
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

fn last(path: &Path) -> Option<&Ident> {
    path.segments.last().map(|segment| &segment.ident)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bodies_are_told_apart() {
        for (body, verdict) in [
            ("p.0 += v.0 * time.delta();", "Light"),
            ("*p = Position(Vec3::new(1.0, p.0.y, a[0]));", "Light"),
            ("m.velocity += m.position.normalize() * 2.0;", "Heavy"),
            ("*t = t.rotate_y(s.0); debug_assert!(s.0 > 0.0);", "Heavy"),
            ("m.steer();", "Opaque"),
            ("helper(m); m.speed = m.speed.sqrt();", "Opaque"),
            ("m.x = m.y.sin() / m.z.sqrt();", "Scalar"),
            ("t.rotation = t.rotation.normalize();", "Scalar"),
            ("m.x = table[m.index].sqrt();", "Scalar"),
            ("assert!(m.x > 0.0); m.steer();", "Scalar"),
        ] {
            assert_eq!(
                judge(&mut syn::parse_str(&format!("{{ {body} }}")).unwrap()),
                verdict,
                "{body}"
            );
        }
    }
}
