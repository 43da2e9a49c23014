//! The fields for numbers and texts. Each returns a new value only if the user has made it another.
//!
//! What is typed counts when the field is left, and reaches the type as it was typed: it never passes through an `f64`,
//! and one that is out of range is refused and not clamped.

use std::cell::Cell;
use std::ops::RangeInclusive;

use ecs_reflect::Value;
use egui::text::{CCursor, CCursorRange};
use egui::{DragValue, Id, Key, TextEdit, Ui, vec2};

use crate::debug_text::excerpt;
use crate::widgets::named;

/// Up to here an `f64` holds every whole number.
const EXACT: f64 = (1_u64 << 53) as f64 - 1.0;
/// The bytes of the longest text that is laid out for editing.
const LONGEST: usize = 10_000;

/// What a field is called by a screen reader, and how wide it is.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub(super) name: &'a str,
    pub(super) width: f32,
}

pub(super) fn integer(
    ui: &mut Ui,
    slot: Slot,
    value: &Value,
    is_signed: bool,
    bits: u32,
) -> Option<Value> {
    let end = 2_f64.powi((bits - u32::from(is_signed)) as i32);
    let range = if is_signed { -end.min(EXACT) } else { 0.0 }..=(end - 1.0).min(EXACT);
    let parse = |text: &str| {
        (text.parse::<u64>().map(Value::from).or(text.parse::<i64>().map(Value::from)))
            .unwrap_or_else(|_| text.into())
    };
    match value.as_f64().filter(|number| number.abs() <= EXACT) {
        Some(number) => match drag(ui, slot, number, 0.25, range, 0, "")? {
            Input::Dragged(number) => Some((number.round() as i64).into()),
            Input::Typed(text) => Some(parse(&text)),
        },
        None => text(ui, slot, &plain(value)).map(|text| parse(text.trim())),
    }
    .filter(|new| new != value)
}

pub(super) fn float(ui: &mut Ui, slot: Slot, value: &Value) -> Option<Value> {
    let parse = |text: &str| match text.parse::<f64>() {
        Ok(number) if number.is_finite() => number.into(),
        Ok(number) => number.to_string().into(),
        Err(_) => Value::from(text),
    };
    match value.as_f64() {
        Some(number) => {
            let speed = (number.abs() / 500.0).max(0.01);
            match drag(ui, slot, number, speed, f64::MIN..=f64::MAX, 3, "")? {
                Input::Dragged(number) => Some(number.into()),
                Input::Typed(text) => Some(parse(&text)),
            }
        }
        None => text(ui, slot, &plain(value)).map(|text| parse(text.trim())),
    }
    .filter(|new| new != value)
}

pub(super) fn degrees(ui: &mut Ui, slot: Slot, angle: f64) -> Option<f64> {
    // Adding zero turns -0 into 0.
    let shown = (angle * 1e3).round() / 1e3 + 0.0;
    match drag(ui, slot, shown, 0.5, f64::MIN..=f64::MAX, 1, "°")? {
        Input::Dragged(angle) => Some(angle),
        Input::Typed(text) => {
            text.trim_end_matches('°').parse().ok().filter(|it: &f64| it.is_finite())
        }
    }
}

/// For a value of unknown form. What is no JSON is taken as a text.
pub(super) fn json(ui: &mut Ui, slot: Slot, value: &Value) -> Option<Value> {
    let typed = text(ui, slot, &excerpt(value, LONGEST))?;
    Some(serde_json::from_str(&typed).unwrap_or_else(|_| typed.into()))
}

pub(super) fn text(ui: &mut Ui, slot: Slot, value: &str) -> Option<String> {
    if value.len() > LONGEST {
        ui.add(
            egui::Label::new(format!("{} bytes: {}", value.len(), excerpt(value, 60))).truncate(),
        );
        return None;
    }
    // The text that the field had when it was entered, and what has become of it.
    let id = ui.next_auto_id().with("draft");
    let kept = ui.data_mut(|data| data.remove_temp::<(String, String)>(id));
    let (start, mut draft) = kept.unwrap_or_else(|| (value.to_owned(), value.to_owned()));
    let field = match start.contains('\n') {
        true => TextEdit::multiline(&mut draft).desired_rows(1),
        false => TextEdit::singleline(&mut draft),
    };
    let response = named(ui.add(field.desired_width((slot.width - 8.0).max(8.0))), slot.name);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, (start, draft)));
        return None;
    }
    let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
    (response.lost_focus() && !is_cancelled && draft != start).then_some(draft)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| excerpt(value, LONGEST), str::to_owned)
}

enum Input {
    Dragged(f64),
    Typed(String),
}

fn drag(
    ui: &mut Ui,
    slot: Slot,
    current: f64,
    speed: f64,
    range: RangeInclusive<f64>,
    decimals: usize,
    unit: &str,
) -> Option<Input> {
    let (typed, context) = (Cell::new(None), ui.ctx().clone());
    let layout = egui::Layout::centered_and_justified(egui::Direction::LeftToRight);
    let size = vec2(slot.width, ui.spacing().interact_size.y);
    let shown = ui.allocate_ui_with_layout(size, layout, |ui| {
        let id = ui.next_auto_id();
        let has_focus = || context.memory(|memory| memory.has_focus(id));
        // egui drops what is being typed when the value changes, so the field keeps the one that it was entered with.
        let kept = ui.data_mut(|data| data.remove_temp::<f64>(id.with("start")));
        let start = kept.unwrap_or(current);
        let mut number = start;
        let field = DragValue::new(&mut number)
            .speed(speed)
            .range(range)
            .clamp_existing_to_range(false)
            .update_while_editing(false)
            .custom_formatter(|number, _| match has_focus() {
                true => exact(number),
                false => short(number, decimals) + unit,
            })
            .custom_parser(|text| {
                typed.set(Some(text.trim().to_owned()));
                None
            });
        if named(ui.add(field), slot.name).clicked() {
            select_all(ui, id, &exact(number));
        }
        if has_focus() {
            ui.data_mut(|data| data.insert_temp(id.with("start"), number));
        }
        // egui offers the text once more in the picture after the field was left, even by Escape.
        match typed.take().filter(|_| kept.is_some()) {
            Some(text) => (text != exact(start)).then_some(Input::Typed(text)),
            None => (number != start).then_some(Input::Dragged(number)),
        }
    });
    shown.inner
}

/// egui selects only as many letters as the short text had.
fn select_all(ui: &Ui, id: Id, text: &str) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.len()))));
    state.store(ui.ctx(), id);
}

fn exact(number: f64) -> String {
    if number == 0.0 || (1e-6..1e16).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// Few enough digits for a narrow field.
fn short(number: f64, decimals: usize) -> String {
    match number.abs() {
        _ if decimals == 0 => number.to_string(),
        1e7.. => format!("{number:.1e}"),
        size => {
            let decimals = decimals.min(5_usize.saturating_sub(size.max(1.0).log10() as usize + 1));
            let text = format!("{number:.decimals$}");
            let text =
                if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
            if text == "-0" { "0" } else { text }.to_owned()
        }
    }
}
