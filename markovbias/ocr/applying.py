"""Writing accepted edits into copies of the pages. All are checked before any is written."""

from pathlib import Path

from ..decoding.edits import Edit
from ..runtime.errors import naming, require
from ..runtime.files import PathLike, mode_of
from .digests import digest
from .edit_files import EditFiles, PageEdits
from .mirror import APPLIED, PageRecord, locked_mirror
from .pages import Page
from .survey import Survey, separate_folders


def apply_to_page(files: EditFiles, path: PathLike, encoding: str) -> bytes:
    """The page is known by its content, so it may have been renamed."""
    page = Page(path, encoding)
    content = page.fingerprint()
    own = [name for name, each in files.pages.items() if each.digest == content]
    named = [name for name in own or files.pages if Path(name).name == Path(path).name]
    require(
        own or named or not files.pages, f"none of the edits are for {path}, or it has changed since they were made"
    )
    return _edited(str(path), page, files.pages[(named or own)[0]] if files.pages else None)


def apply_to_folder(
    files: EditFiles, folder: PathLike, output: PathLike, encoding: str, force: bool
) -> tuple[Survey, int, list[str]]:
    """Returns what the folder holds, the number of edits, and the outputs that were kept as someone else's."""
    source, target = separate_folders(folder, output)
    survey = Survey.of(source, target)
    missing = sorted(files.pages.keys() - survey.pages.keys())
    require(not missing, f"there are edits for {', '.join(missing[:3])}, but {folder} has no such page")

    def edited(name: str) -> bytes:
        return _edited(name, Page(name, encoding, data=survey.read(name)), files.pages.get(name))

    for name in files.pages:  # a dry run, since the pages may not all fit in memory
        edited(name)
    n_edits, kept = sum(len(own.accepted()) for own in files.pages.values()), []
    with locked_mirror(target, survey.mode) as mirror:
        for name in survey.pages:
            try:
                survey.require_safe_output(target / name)
                data = edited(name)
                if not mirror.write(PageRecord(name, APPLIED, digest(data)), data, mode_of(survey.paths[name]), force):
                    kept.append(name)
            except (ValueError, OSError) as error:
                survey.skip(name, error)
    return survey, n_edits, kept


def _edited(name: str, page: Page, own: PageEdits | None) -> bytes:
    if not own:
        return page.to_bytes()
    require(own.digest == page.fingerprint(), f"{name} has changed since its edits were made; correct it again")
    with naming(name):
        edits = own.accepted()
        possible = set(map(id, page.possible(edits)))
        for edit in edits:
            require(id(edit) in possible, _refusal(edit))
        page.apply(edits)
        return page.to_bytes()


def _refusal(edit: Edit) -> str:
    return f"{edit.before!r} cannot become {edit.after!r}: each line of a page keeps its words, and at least one"
