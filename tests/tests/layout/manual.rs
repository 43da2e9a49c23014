//! Holds the manual together: its links lead somewhere, and its pages are in the book and tested.
//!
//! `.ci/book` compiles this file on its own, so it uses nothing but `std`.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A Markdown file.
struct Page {
    /// From the repository's root, with `/` between its parts.
    name: String,
    /// The lines outside code blocks.
    prose: Vec<String>,
    /// Each code block's language, and its text without indentation.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let name = path.strip_prefix(root()).unwrap().to_str().unwrap().replace('\\', "/");
        let mut page = Self { name, prose: Vec::new(), blocks: Vec::new() };
        let text = fs::read_to_string(path).unwrap();
        let mut lines = text.lines().map(str::trim);
        while let Some(line) = lines.next() {
            if let Some(info) = line.strip_prefix("```") {
                let code = Vec::from_iter(lines.by_ref().take_while(|line| *line != "```"));
                page.blocks.push((info.split(',').next().unwrap().to_owned(), code.join("\n")));
            } else {
                page.prose.push(line.to_owned());
            }
        }
        page
    }

    fn code(&self, language: &str) -> Vec<&str> {
        let blocks = self.blocks.iter().filter(|block| block.0 == language);
        blocks.map(|block| block.1.as_str()).collect()
    }

    /// The targets of its links and images.
    fn links(&self) -> impl Iterator<Item = &str> {
        let outside_code = self.prose.iter().flat_map(|line| line.split('`').step_by(2));
        let starts = outside_code.flat_map(|text| text.split("](").skip(1));
        starts.filter_map(|rest| rest.split([')', ' ']).next())
    }

    /// Whether mdBook and git hosts give one of its headings this id.
    fn has_anchor(&self, anchor: &str) -> bool {
        let headings = self.prose.iter().filter(|line| line.starts_with('#'));
        headings.map(|line| line.trim_start_matches('#').trim()).any(|title| {
            let kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
            title.to_lowercase().replace(|c| !kept(c), "").replace(' ', "-") == anchor
        })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn pages_under(folder: &Path) -> Vec<Page> {
    let mut pages = Vec::new();
    for path in entries(folder) {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir() && !name.starts_with('.') && name != "target" && name != "wip" {
            pages.extend(pages_under(&path));
        } else if name.ends_with(".md") {
            pages.push(Page::read(&path));
        }
    }
    pages
}

#[track_caller]
fn assert_none(problem: &str, cases: &[String]) {
    assert!(cases.is_empty(), "{problem}:\n{}", cases.join("\n"));
}

#[test]
#[cfg_attr(miri, ignore = "it reads files")]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages_under(root()) {
        let own = root().join(&page.name);
        for link in page.links().filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { own.clone() } else { own.with_file_name(file) };
            let has_headings = target.extension().is_some_and(|extension| extension == "md");
            let needs_heading = has_headings && !anchor.is_empty();
            if !target.exists() || needs_heading && !Page::read(&target).has_anchor(anchor) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert_none("these links lead nowhere", &broken);
}

#[test]
#[cfg_attr(miri, ignore = "it reads files")]
fn every_page_is_in_the_book() {
    let summary = Page::read(&root().join("docs/SUMMARY.md"));
    let mut missing =
        Vec::from_iter(pages_under(&root().join("docs")).into_iter().map(|it| it.name));
    missing.retain(|name| *name != summary.name);
    missing.retain(|name| !summary.links().any(|link| *name == format!("docs/{link}")));
    assert_none("list these pages in docs/SUMMARY.md", &missing);
}

/// A page whose examples need a heavy dependency is included by the crate that has it.
#[test]
#[cfg_attr(miri, ignore = "it reads files")]
fn every_page_with_rust_code_is_a_doctest() {
    let libraries = entries(root()).map(|folder| fs::read_to_string(folder.join("src/lib.rs")));
    let libraries = String::from_iter(libraries.flatten());
    let pages = pages_under(&root().join("docs")).into_iter();
    let mut missing =
        Vec::from_iter(pages.filter(|page| !page.code("rust").is_empty()).map(|page| page.name));
    missing.retain(|name| !libraries.contains(&format!("{name}\"")));
    assert_none("list these pages in tests/src/lib.rs", &missing);
}

/// An excerpt is marked `rs`, which is highlighted as Rust, and which rustdoc does not run.
#[test]
#[cfg_attr(miri, ignore = "it reads files")]
fn every_excerpt_is_part_of_a_tested_program_on_its_page() {
    let mut strays = Vec::new();
    for page in pages_under(&root().join("docs")) {
        let programs = page.code("rust").join("\n");
        let parts = page.code("rs").into_iter().flat_map(|excerpt| excerpt.split("\n\n"));
        let missing = parts.filter(|part| !programs.contains(part));
        strays.extend(missing.map(|part| format!("{}:\n{part}", page.name)));
    }
    assert_none("these excerpts differ from their page's program", &strays);
}
