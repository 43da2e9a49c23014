// The pages link to samples and other files outside `docs/` by relative paths, which work on a git host.
// The book holds no such file. So each of those links goes to the repository if `git-repository-url` is set
// in book.toml, and otherwise becomes text that gives the file's path.

(() => {
    const repository = document.querySelector('a[title="Git repository"]')?.href.replace(/\/$/, "");
    // mdBook defines `path_to_root`, which leads from this page to what was `docs/`.
    const outside = `${path_to_root}../`;

    for (const link of document.querySelectorAll("main a[href]")) {
        const href = link.getAttribute("href");
        if (!href.startsWith(outside)) continue;
        const path = href.slice(outside.length).replace(/\.html(?=#|$)/, ".md");
        if (repository) {
            link.href = `${repository}/blob/HEAD/${path}`;
        } else {
            const code = document.createElement("code");
            code.textContent = path.split("#")[0];
            if (link.textContent === code.textContent) link.replaceWith(code);
            else link.replaceWith(...link.childNodes, " (", code, ")");
        }
    }
})();
