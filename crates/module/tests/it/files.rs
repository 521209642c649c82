use std::fs;
use std::path::Path;

use tflint_module::*;

fn listing(files: &dyn Files, directory: impl AsRef<Path>) -> Vec<String> {
    let entries = files.list(directory.as_ref()).unwrap().into_iter();
    let mut names: Vec<_> = entries
        .map(|it| {
            format!(
                "{}{}",
                it.name.display(),
                if it.is_directory { "/" } else { "" }
            )
        })
        .collect();
    names.sort();
    names
}

fn read(files: &dyn Files, path: impl AsRef<Path>) -> Result<String, UnreadReason> {
    files
        .read(path.as_ref(), 5)
        .map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn memory_implies_directories() {
    let mut files = MemoryFiles::default();
    for path in [
        "./a/b/c.tf",
        "a/b/d.tf",
        "a/e.tf",
        "a-b/f.tf",
        "/g.tf",
        "../h.tf",
    ] {
        files.insert(path, "text");
    }
    files.insert("big.tf", "123456");
    assert_eq!(listing(&files, "."), ["a-b/", "a/", "big.tf"]);
    assert_eq!(listing(&files, "a/b/.."), ["b/", "e.tf"]);
    assert_eq!(listing(&files, "/"), ["g.tf"]);
    assert!(files.list(Path::new("missing")).is_err() && files.list(Path::new("a/e.tf")).is_err());
    assert_eq!(read(&files, "a/./e.tf").as_deref(), Ok("text"));
    assert_eq!(read(&files, "a"), Err(UnreadReason::NotRegularFile));
    assert_eq!(
        read(&files, "big.tf"),
        Err(UnreadReason::TooLarge { bytes: 6, limit: 5 })
    );
    assert_eq!(files.resolve(Path::new("./a/b")), Some("a/b".into()));
    assert_eq!(files.resolve(Path::new("a/x")), None);
}

#[test]
fn an_overlay_adds_and_replaces() {
    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    fs::write(at("a.tf"), "disk").unwrap();
    fs::write(at("b.tf"), "disk").unwrap();
    let mut overlay = Overlay::new(&Disk);
    overlay.insert(at("a.tf"), "new".into());
    overlay.insert(at("new/c.tf"), "new".into());
    assert_eq!(listing(&overlay, root.path()), ["a.tf", "b.tf", "new/"]);
    assert_eq!(listing(&overlay, at("new")), ["c.tf"]);
    assert_eq!(
        ["a.tf", "b.tf", "new/c.tf"].map(|name| read(&overlay, at(name)).unwrap()),
        ["new", "disk", "new"]
    );
    assert_eq!(
        overlay.resolve(&at("new/c.tf")),
        Some(root.path().canonicalize().unwrap().join("new/c.tf"))
    );
    assert!(overlay.list(&at("missing")).is_err());
}

#[cfg(unix)]
#[test]
fn a_link_sees_the_overlay() {
    use std::os::unix::fs::symlink;

    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    fs::create_dir(at("real")).unwrap();
    fs::write(at("real/a.tf"), "disk").unwrap();
    symlink("real/a.tf", at("link.tf")).unwrap();
    symlink("real", at("linked")).unwrap();
    let mut overlay = Overlay::new(&Disk);
    overlay.insert(at("real/a.tf"), "new".into());
    overlay.insert(at("linked/b.tf"), "new".into());
    assert_eq!(
        listing(&overlay, root.path()),
        ["link.tf", "linked/", "real/"]
    );
    for name in ["link.tf", "linked/a.tf", "real/b.tf"] {
        assert_eq!(read(&overlay, at(name)).as_deref(), Ok("new"), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn files_that_cannot_be_read_are_named() {
    use std::os::unix::fs::symlink;

    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    symlink("missing", at("a.tf")).unwrap();
    symlink("b.tf", at("b.tf")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(at("c.tf")).unwrap();
    fs::File::create(at("d.tf"))
        .unwrap()
        .set_len(MAX_FILE_BYTES + 1)
        .unwrap();
    fs::write(at("override.tf"), "variable \"a\" {}").unwrap();

    let module = Module::load(&Disk, root.path(), None)
        .unwrap()
        .with_replaced_files(&[]);
    let unread = |file, name, reason| Problem::Unread {
        place: Place {
            file: FileId(file),
            span: Default::default(),
        },
        path: at(name),
        reason,
    };
    let expected = [
        unread(0, "a.tf", UnreadReason::DanglingLink),
        unread(1, "b.tf", UnreadReason::DanglingLink),
        unread(2, "c.tf", UnreadReason::NotRegularFile),
        unread(
            3,
            "d.tf",
            UnreadReason::TooLarge {
                bytes: MAX_FILE_BYTES + 1,
                limit: MAX_FILE_BYTES,
            },
        ),
    ];
    assert_eq!(module.problems, expected);
    assert!(module.has_unread_declarations);
    assert!(Module::load(&Disk, &at("missing"), None).is_err());
}
