//! A file together with those that it includes.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use smol_str::SmolStr;
use tflint_infer::Effects;
use tflint_module::{Place, normalize};
use tflint_types::{Field, Value};

use super::dependency::Dependencies;
use super::{Frame, Reader, Reading};
use crate::config::{Block, Config};
use crate::inputs::{Depth, object_of, unknown};
use crate::layout::UNIT;
use crate::problems;
use crate::unit::GapReason;

/// A stack writes this beside a unit, and it overrides the unit.
const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.hcl";

#[derive(Clone)]
pub(super) struct Include {
    /// Empty if it has none.
    pub label: SmolStr,
    pub header: Place,
    /// That of the included file, if it is known.
    pub directory: Option<PathBuf>,
    /// What `include.LABEL` reads. `None` unless it is exposed.
    pub exposed: Option<Value>,
}

/// An included file.
pub(super) struct Parent {
    /// `None` when it was not read.
    pub frame: Option<Frame>,
    /// `None` for `no_merge`.
    pub depth: Option<Depth>,
}

impl Reader<'_> {
    /// Also gives the file as `read_terragrunt_config` does.
    pub(super) fn read_config(
        &mut self,
        path: &Path,
        values: Option<Value>,
    ) -> Option<(Reading, Value)> {
        let mut frame = self.open_frame(path, Some(&UNIT), values)?;
        if self.exists(&frame.directory.join(AUTOINCLUDE_FILE)) {
            frame.lost.add("include");
        }
        let mut parents = self.open_parents(&mut frame);
        frame.features = self.read_features(&frame, &parents);
        for (index, parent) in parents.iter_mut().enumerate() {
            if let Some(parent) = &mut parent.frame {
                parent.features = frame.features.clone();
                self.read_locals(parent);
                self.expose(parent, &mut frame.includes[index]);
            }
        }
        self.read_locals(&mut frame);
        let dependencies = Rc::new(self.read_dependencies(&frame, &parents));
        frame.dependencies = Some(dependencies.clone());
        let mut config = self.read_body(&frame);
        // A later include wins over an earlier one, and the file over them all.
        for parent in parents.into_iter().rev() {
            config = self.merge_parent(parent, config, &dependencies);
        }
        let value = self.config_value(&frame, &config);
        let mut waits_for = dependencies.paths();
        waits_for.extend(config.waits_for.iter().cloned());
        let reading = Reading {
            path: path.to_owned(),
            file: frame.file,
            config,
            dependencies: waits_for,
            components: Vec::new(),
        };
        Some((reading, value))
    }

    fn open_parents(&mut self, frame: &mut Frame) -> Vec<Parent> {
        let mut parents = Vec::new();
        let blocks = self.read_blocks(frame, &UNIT, "include");
        self.check_labels(&blocks);
        for block in blocks {
            let path = block.text("path");
            let path = path.map(|path| normalize(&frame.directory.join(path.as_str())));
            let parent = path
                .as_ref()
                .and_then(|path| self.open_parent(frame, &block, path));
            if parent.is_none() {
                self.note_gap(&frame.source.path, GapReason::UnknownInclude);
            }
            let strategies = ["shallow", "deep", "no_merge"];
            let depth = match self.choice(&block, "merge_strategy", &strategies) {
                Some("no_merge") => None,
                Some("shallow") => Some(Depth::Shallow),
                None if block.value("merge_strategy").is_none() => Some(Depth::Shallow),
                _ => Some(Depth::Deep),
            };
            frame.includes.push(Include {
                label: block.label.clone(),
                header: block.header,
                directory: path.and_then(|path| Some(path.parent()?.to_owned())),
                exposed: (block.flag("expose", false) != Some(false)).then(unknown),
            });
            let frame = parent;
            parents.push(Parent { frame, depth });
        }
        if frame.lost.may_hold("include") {
            parents.push(Parent {
                frame: None,
                depth: Some(Depth::Deep),
            });
        }
        parents
    }

    fn open_parent(&mut self, frame: &Frame, block: &Block, path: &Path) -> Option<Frame> {
        let (argument, _) = block.argument("path")?;
        if !self.exists(path) {
            if self.is_missing(path) {
                self.report(problems::missing_file(argument, &self.shown(path)));
            }
            return None;
        }
        let mut parent = self.open_frame(path, Some(&UNIT), frame.values.clone())?;
        if let Some(inner) = parent.source.tree.body.blocks_named("include").next() {
            let inner = self.site(parent.place(inner.header()));
            self.report(problems::nested_include(argument, inner));
            return None;
        }
        self.included.push(parent.source.path.clone());
        parent.directory = frame.directory.clone();
        parent.is_included = true;
        Some(parent)
    }

    /// A flag can be set on the command line, so only its name is known.
    fn read_features(&mut self, frame: &Frame, parents: &[Parent]) -> Value {
        let mut fields = Vec::new();
        let mut is_open = false;
        let frames = parents.iter().map(|parent| parent.frame.as_ref());
        for frame in frames.chain([Some(frame)]) {
            let Some(frame) = frame else {
                is_open = true;
                continue;
            };
            is_open |= frame.lost.may_hold("feature");
            for block in frame.source.tree.body.blocks_named("feature") {
                for label in &block.labels {
                    let flag = object_of(Vec::new(), true);
                    fields.push(Field::new(label.text.clone(), flag));
                }
            }
        }
        object_of(fields, is_open)
    }

    /// The including file reads this before any dependency is known.
    fn expose(&mut self, parent: &Frame, include: &mut Include) {
        if include.exposed.is_none() {
            return;
        }
        let earlier: Effects = std::mem::take(&mut self.effects);
        let answered: Vec<_> = self.answers.keys().cloned().collect();
        let config = self.read_body(parent);
        include.exposed = Some(self.config_value(parent, &config));
        // The body is read again, and that reading tells what is wrong in it and in what it reads.
        self.effects = earlier;
        self.answers.retain(|request, _| answered.contains(request));
    }

    fn merge_parent(
        &mut self,
        parent: Parent,
        child: Config,
        dependencies: &Rc<Dependencies>,
    ) -> Config {
        let mut config = match parent.frame {
            Some(mut frame) => {
                // Without a merge, it has only dependencies of its own.
                frame.dependencies = parent.depth.map(|_| dependencies.clone());
                self.read_body(&frame)
            }
            None => Config::unknown(),
        };
        let Some(depth) = parent.depth else {
            return child;
        };
        for (label, generate) in &child.generated {
            if let Some(first) = config.generated.get(label)
                && depth == Depth::Shallow
            {
                let first = self.site(first.header);
                let problem = problems::second_label(generate.header, "generate", label, first);
                self.report(problem);
            }
        }
        config.merge(child, depth);
        config
    }

    fn config_value(&self, frame: &Frame, config: &Config) -> Value {
        let names = UNIT.argument_names().chain(UNIT.block_names());
        let mut fields: Vec<Field> = names.map(|name| Field::new(name, unknown())).collect();
        if let Some(locals) = &frame.locals.object {
            fields.push(Field::new("locals", locals.clone()));
        }
        if let Some(dependencies) = &frame.dependencies {
            fields.push(Field::new("dependency", dependencies.to_value()));
        }
        let inputs = config.inputs.to_value(self.host.id());
        fields.push(Field::new("inputs", inputs));
        Value::object(fields)
    }
}
