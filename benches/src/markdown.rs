//! Markdown tables, and the numbers in them.

/// A caption and its table, after an empty line. Nothing if there are no rows.
pub fn table<Row: IntoIterator<Item = String>>(
    caption: &str,
    titles: impl IntoIterator<Item: Into<String>>,
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let rows: String = rows.into_iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("\n{caption}\n\n{}{rows}", header(titles)) }
}

pub fn header(titles: impl IntoIterator<Item: Into<String>>) -> String {
    let titles: Vec<String> = titles.into_iter().map(Into::into).collect();
    let rule = row(titles.iter().map(|_| "---".to_owned()));
    row(titles) + &rule
}

pub fn row(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
}

pub fn code(text: &str) -> String {
    format!("`{text}`")
}

/// Three significant digits, or a dash.
pub fn figure(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("-".to_owned(), |value| {
        let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
        format!("{value:.decimals$}")
    })
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// With commas between the thousands.
pub fn count(number: usize) -> String {
    match number / 1_000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1_000),
    }
}
