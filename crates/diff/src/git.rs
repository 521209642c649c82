//! The files of a git revision, read through plumbing commands that write nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use tflint_module::{Entry, Files, UnreadReason};

/// As on Linux, a path that leads through more links than this is taken to loop.
const MAX_LINKS: usize = 40;
const MAX_LINK_BYTES: u64 = 4096;

/// The repository around the working directory.
pub struct Repository {
    working_directory: PathBuf,
    top: PathBuf,
    discovery: Discovery,
}

/// How git finds the repository.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Discovery {
    /// Upwards from the working directory.
    Search,
    /// By `GIT_DIR` and `GIT_WORK_TREE`.
    Environment,
}

/// A commit's tree, placed where the working tree is. A file is fetched only when it is read.
pub struct Revision {
    top: PathBuf,
    /// Each directory's entries.
    directories: BTreeMap<PathBuf, BTreeMap<OsString, Node>>,
    objects: Mutex<Objects>,
}

enum Node {
    File(ObjectId),
    Link(ObjectId),
    /// Also a submodule, whose files are in another repository.
    Directory,
}

pub struct ObjectId(String);

/// A running `git cat-file --batch`.
struct Objects {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Repository {
    /// A hook gets variables that are right only at the top of the working tree, so a search comes first.
    pub fn find(working_directory: &Path) -> Result<Repository, String> {
        Repository::find_by(Discovery::Search, working_directory)
            .or_else(|_| Repository::find_by(Discovery::Environment, working_directory))
    }

    fn find_by(discovery: Discovery, working_directory: &Path) -> Result<Repository, String> {
        let mut repository = Repository {
            working_directory: working_directory.to_owned(),
            top: PathBuf::new(),
            discovery,
        };
        let prefix =
            String::from_utf8_lossy(&repository.run(&["rev-parse", "--show-prefix"])?).into_owned();
        let top = working_directory
            .ancestors()
            .nth(prefix.matches('/').count());
        repository.top = top.unwrap_or(working_directory).to_owned();
        Ok(repository)
    }

    pub fn commit(&self, name: &str) -> Option<ObjectId> {
        let object = |name: &str| {
            let id = self
                .run(&["rev-parse", "--verify", "--quiet", "--end-of-options", name])
                .ok()?;
            let id = String::from_utf8(id).ok()?.trim().to_owned();
            id.bytes()
                .all(|byte| byte.is_ascii_hexdigit())
                .then_some(id)
        };
        // A suffix on the name itself would become part of a pattern such as `:/message`.
        object(&format!("{}^{{commit}}", object(name)?)).map(ObjectId)
    }

    pub fn open(&self, commit: &ObjectId) -> Result<Revision, String> {
        let listing = self.run(&["ls-tree", "-r", "-t", "-z", "--full-tree", &commit.0])?;
        let mut directories: BTreeMap<PathBuf, BTreeMap<OsString, Node>> = BTreeMap::new();
        directories.insert(self.top.clone(), BTreeMap::new());
        for (path, node) in listing.split(|byte| *byte == 0).filter_map(parse_entry) {
            let path = self.top.join(path);
            let Some((parent, name)) = path.parent().zip(path.file_name()) else {
                continue;
            };
            if matches!(node, Node::Directory) {
                directories.entry(path.clone()).or_default();
            }
            directories
                .entry(parent.to_owned())
                .or_default()
                .insert(name.to_owned(), node);
        }
        let mut command = self.command(&["cat-file", "--batch"]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn().map_err(cannot_run)?;
        let replies = BufReader::new(process.stdout.take().ok_or("cannot read from git")?);
        Ok(Revision {
            top: self.top.clone(),
            directories,
            objects: Mutex::new(Objects { process, replies }),
        })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.working_directory);
        if self.discovery == Discovery::Search {
            command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        }
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let output = self.command(arguments).output().map_err(cannot_run)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint
            .lines()
            .next()
            .unwrap_or("git failed")
            .trim_start_matches("fatal: ");
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(complaint.to_owned())
        }
    }
}

fn cannot_run(error: io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "git is not installed".to_owned(),
        kind => format!("cannot run git: {kind}"),
    }
}

/// `MODE TYPE ID<tab>PATH`.
fn parse_entry(record: &[u8]) -> Option<(String, Node)> {
    let record = String::from_utf8_lossy(record);
    let (facts, path) = record.split_once('\t')?;
    let node = match facts.split(' ').collect::<Vec<_>>()[..] {
        ["120000", _, id] => Node::Link(ObjectId(id.to_owned())),
        [_, "blob", id] => Node::File(ObjectId(id.to_owned())),
        _ => Node::Directory,
    };
    Some((path.to_owned(), node))
}

impl Revision {
    fn node(&self, real: &Path) -> Option<&Node> {
        if self.top.starts_with(real) {
            return Some(&Node::Directory);
        }
        self.directories.get(real.parent()?)?.get(real.file_name()?)
    }

    fn follow(&self, path: &Path, links_left: &mut usize) -> Option<PathBuf> {
        let mut real = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => match self.node(&real.join(name))? {
                    Node::Link(id) => {
                        *links_left = links_left.checked_sub(1)?;
                        let target =
                            String::from_utf8(self.object(id, MAX_LINK_BYTES).ok()?).ok()?;
                        real = self.follow(&real.join(target), links_left)?;
                    }
                    _ => real.push(name),
                },
            }
        }
        Some(real)
    }

    fn object(&self, id: &ObjectId, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        let reply = self
            .objects
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .fetch(id, limit);
        match reply.map_err(|error| UnreadReason::Io(error.to_string()))? {
            (bytes, _) if bytes > limit => Err(UnreadReason::TooLarge { bytes, limit }),
            (_, content) => Ok(content),
        }
    }
}

impl Files for Revision {
    fn list(&self, directory: &Path) -> io::Result<Vec<Entry>> {
        let real = self.resolve(directory).ok_or(ErrorKind::NotFound)?;
        let entries = self
            .directories
            .get(&real)
            .ok_or(ErrorKind::NotADirectory)?;
        let is_directory = |name| {
            self.resolve(&real.join(name))
                .is_some_and(|it| self.directories.contains_key(&it))
        };
        let is_link = |name| matches!(entries.get(name), Some(Node::Link(_)));
        Ok(entries
            .keys()
            .map(|name| Entry {
                name: name.clone(),
                is_directory: is_directory(name),
                is_link: is_link(name),
            })
            .collect())
    }

    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, UnreadReason> {
        match self.node(&self.resolve(path).ok_or(UnreadReason::DanglingLink)?) {
            Some(Node::File(id)) => tflint_module::unless_encrypted(self.object(id, limit)?),
            _ => Err(UnreadReason::NotRegularFile),
        }
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.follow(path, &mut { MAX_LINKS })
    }
}

impl Objects {
    /// An object's size, and no more than `limit` bytes of it.
    fn fetch(&mut self, id: &ObjectId, limit: u64) -> io::Result<(u64, Vec<u8>)> {
        let requests = self.process.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{}\n", id.0).as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size = header
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("git does not have its content"))?;
        let mut content = vec![0; size.min(limit) as usize];
        self.replies.read_exact(&mut content)?;
        // What is past the limit, and the line break that ends each reply.
        io::copy(
            &mut self.replies.by_ref().take(size.saturating_sub(limit) + 1),
            &mut io::sink(),
        )?;
        Ok((size, content))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        _ = self.process.wait();
    }
}
