//! `dependency` blocks, and the outputs that they give.

use std::collections::BTreeMap;
use std::path::PathBuf;

use smol_str::SmolStr;
use tflint_infer::{Failure, ModuleId, Site};
use tflint_module::{ExprRef, Place, closest, normalize};
use tflint_types::{Field, Mapping, Value};

use super::include::Parent;
use super::{Frame, Reader, UNIT_FILE};
use crate::config::Block;
use crate::inputs::{Depth, object_of, unknown};
use crate::layout::UNIT;
use crate::problems;

const ALLOWED_COMMANDS: &str = "mock_outputs_allowed_terraform_commands";
const MERGE_STRATEGY: &str = "mock_outputs_merge_strategy_with_state";

/// The module of a unit that others depend on.
pub(crate) struct Producer {
    pub module: ModuleId,
    /// As they come out of its state.
    pub outputs: Vec<Field>,
    /// Whether a generated file may declare more.
    pub may_generate_more: bool,
}

pub(super) struct Dependencies {
    pub by_label: BTreeMap<SmolStr, Dependency>,
    /// Whether a file that was not read may declare more.
    pub is_open: bool,
}

pub(super) struct Dependency {
    /// `None` unless it is surely enabled.
    path: Option<(ExprRef, PathBuf)>,
    outputs: Outputs,
    /// Whether the mocks may stand in for all its outputs.
    may_be_disabled: bool,
}

enum Outputs {
    /// The mocks alone, or an unknown.
    StandIn(Value),
    Declared {
        module: ModuleId,
        declared: Value,
        may_generate_more: bool,
        mocks: Option<Value>,
        are_mocks_applied: bool,
    },
}

impl Reader<'_> {
    pub(super) fn read_dependencies(&mut self, frame: &Frame, parents: &[Parent]) -> Dependencies {
        let mut is_open = frame.lost.may_hold("dependency");
        let mut blocks = self.dependency_blocks(frame);
        for parent in parents.iter().rev() {
            let Some(depth) = parent.depth else {
                continue;
            };
            let Some(parent) = &parent.frame else {
                is_open = true;
                continue;
            };
            is_open |= parent.lost.may_hold("dependency");
            for (label, mut block) in self.dependency_blocks(parent) {
                match (blocks.remove(&label), depth) {
                    (Some(later), Depth::Deep) => block.merge_deeply(later),
                    (Some(later), Depth::Shallow) => block = later,
                    (None, _) => {}
                }
                blocks.insert(label, block);
            }
        }
        let mut by_label = BTreeMap::new();
        for (label, block) in blocks {
            by_label.insert(label, self.dependency(frame, &block));
        }
        Dependencies { by_label, is_open }
    }

    /// Of two with one label, the later counts.
    fn dependency_blocks(&mut self, frame: &Frame) -> BTreeMap<SmolStr, Block> {
        let blocks = self.read_blocks(frame, &UNIT, "dependency").into_iter();
        blocks.map(|block| (block.label.clone(), block)).collect()
    }

    fn dependency(&mut self, frame: &Frame, block: &Block) -> Dependency {
        let is_enabled = block.flag("enabled", true);
        let path = block.argument("config_path").zip(block.text("config_path"));
        let path = path.filter(|_| is_enabled != Some(false) && block.blocks.is_empty());
        let path = path.map(|((expr, _), text)| {
            let mut directory = normalize(&frame.directory.join(text.as_str()));
            if directory.ends_with(UNIT_FILE) {
                directory.pop();
            }
            (expr, directory)
        });
        let mocks = block.value("mock_outputs");
        let outputs = match (is_enabled, block.flag("skip_outputs", false), &path) {
            (Some(false), ..) | (_, Some(true), _) => mocks.cloned().map(Outputs::StandIn),
            (_, Some(false), Some((_, directory))) => {
                self.producers.push(directory.clone());
                let producer = (self.producer_at)(directory);
                producer.and_then(|producer| declared_outputs(block, producer))
            }
            _ => None,
        };
        let strategies = ["no_merge", "shallow", "deep_map_only"];
        self.choice(block, MERGE_STRATEGY, &strategies);
        Dependency {
            path: path.filter(|_| is_enabled == Some(true)),
            may_be_disabled: is_enabled.is_none(),
            outputs: outputs.unwrap_or_else(|| Outputs::StandIn(unknown())),
        }
    }
}

/// `None` when the mocks have a say, and are not known.
fn declared_outputs(block: &Block, mut producer: Producer) -> Option<Outputs> {
    let mocks = block.value("mock_outputs");
    let is_merged = match block.value(MERGE_STRATEGY) {
        Some(_) => block.text(MERGE_STRATEGY)? != "no_merge",
        None => block.flag("mock_outputs_merge_with_state", false)?,
    };
    // Mocks stand in for as long as the state has no outputs.
    let are_mocks_used = mocks.is_some() && (is_merged || producer.outputs.is_empty());
    let is_unlimited = block.texts(ALLOWED_COMMANDS).is_empty();
    let are_mocks_applied =
        are_mocks_used && (is_unlimited || block.may_list(ALLOWED_COMMANDS, &["apply"]));
    if let Some(mocks) = mocks.filter(|_| are_mocks_applied) {
        let mocks = mocks.as_mapping().filter(|mocks| mocks.has_known_keys())?;
        let is_deep = block.text(MERGE_STRATEGY).as_deref() == Some("deep_map_only");
        for output in &mut producer.outputs {
            let may_gain_keys = is_deep && output.value.as_mapping().is_some();
            if mocks.field(&output.name).is_some() && (may_gain_keys || output.value.is_null()) {
                output.value = unknown();
            }
        }
    }
    // The state has no entry for an output that is null.
    producer.outputs.retain(|output| !output.value.is_null());
    Some(Outputs::Declared {
        module: producer.module,
        declared: Value::object(producer.outputs),
        may_generate_more: producer.may_generate_more,
        mocks: mocks.cloned(),
        are_mocks_applied,
    })
}

impl Dependencies {
    pub fn paths(&self) -> Vec<(ExprRef, PathBuf)> {
        let dependencies = self.by_label.values();
        dependencies
            .filter_map(|dependency| dependency.path.clone())
            .collect()
    }

    pub fn to_value(&self) -> Value {
        let mut fields = Vec::new();
        for (label, dependency) in &self.by_label {
            fields.push(Field::new(label.clone(), dependency.to_value(true)));
        }
        object_of(fields, self.is_open)
    }
}

impl Dependency {
    pub fn module(&self) -> Option<ModuleId> {
        match self.outputs {
            Outputs::StandIn(_) => None,
            Outputs::Declared { module, .. } => Some(module),
        }
    }

    /// Only through `read_terragrunt_config` does it show its settings.
    pub fn to_value(&self, has_settings: bool) -> Value {
        let outputs = match &self.outputs {
            _ if self.may_be_disabled => unknown(),
            Outputs::StandIn(value) => value.clone(),
            Outputs::Declared {
                declared,
                may_generate_more: false,
                are_mocks_applied: false,
                ..
            } => declared.clone(),
            Outputs::Declared { declared, .. } => match declared.as_mapping() {
                Some(declared) => object_of(declared.fields.clone(), true),
                None => unknown(),
            },
        };
        // Releases before 1.0 have `inputs`.
        let fields = vec![
            Field::new("inputs", unknown()),
            Field::new("outputs", outputs),
        ];
        object_of(fields, has_settings)
    }

    /// Fails if the module has no output `name`, which is written at `place`.
    pub fn check_output(&self, label: &str, name: &str, place: Place) -> Result<(), Failure> {
        let Outputs::Declared {
            declared,
            may_generate_more,
            mocks,
            are_mocks_applied,
            ..
        } = &self.outputs
        else {
            return Ok(());
        };
        let lacks_it = |declared: &&Mapping| declared.field(name).is_none();
        let Some(declared) = declared.as_mapping().filter(lacks_it) else {
            return Ok(());
        };
        let names = || declared.fields.iter().map(|field| field.name.as_str());
        let mut problem = problems::missing_output(place, label, name);
        problem = match closest(name, names()) {
            Some(meant) => problem.misspelt(name, Some(meant)),
            None => problems::with_outputs(problem, names()),
        };
        let mocks = mocks.as_ref().and_then(Value::as_mapping);
        let mock = mocks.and_then(|mocks| mocks.field(name));
        if let Some(key) = mock.and_then(|mock| Site::of_origin(mock.origin)) {
            problem = problem.with_related(key, "only a mock has that name");
        }
        Err(if mock.is_some() && *are_mocks_applied {
            Failure::Likely(Box::new(problems::only_mocked(problem)))
        } else if *may_generate_more {
            Failure::Likely(Box::new(problems::unless_generated(problem)))
        } else if self.may_be_disabled {
            Failure::Likely(Box::new(problems::unless_disabled(problem)))
        } else {
            problem.into()
        })
    }
}
