//! The functions of the built-in provider, which read and write Terraform's own syntax.

use tflint_parser::{
    Expr, ExprId, FileKind, ParseErrorKind, Tree, UnaryOperator, is_identifier, parse,
};
use tflint_types::{Field, MAX_VALUE_DEPTH, Number, Value};

use crate::call::{Arguments, CallError, Known, Outcome, number_in_text, string, within_limits};
use crate::text::{character_count, check_size};

/// Past this, a letter may be too new for Terraform to know it as one.
const LAST_SETTLED_LETTER: char = '\u{7ff}';

pub fn decode_tfvars(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    check_size(text.len())?;
    let tree = parse(text.into(), FileKind::Native).tree;
    match tree.errors.first() {
        Some(error) if error.kind == ParseErrorKind::Limit => return Err(CallError::Unknown),
        Some(error) => {
            return Err(CallError::at(
                0,
                format!("the string is not a tfvars file: {}", error.message),
            ));
        }
        None if !tree.body.blocks.is_empty() => {
            return Err(CallError::at(0, "a tfvars file cannot have blocks"));
        }
        None => {}
    }
    let fields = tree.body.attributes.iter().map(|it| {
        Ok(Field::new(
            it.name.text.clone(),
            literal(&tree, it.value, 0)?,
        ))
    });
    within_limits(Value::object(fields.collect::<Outcome<_>>()?))
}

pub fn encode_expr(arguments: &[Value]) -> Outcome {
    let mut writer = Writer::default();
    writer.value(arguments.value(0)?)?;
    writer.finish()
}

pub fn encode_tfvars(arguments: &[Value]) -> Outcome {
    let Known::Mapping(fields) = Known::of(arguments.value(0)?)? else {
        return Err(CallError::at(0, "it must be an object"));
    };
    let mut writer = Writer::default();
    for field in fields {
        if !is_name(&field.name)? {
            return Err(CallError::at(0, "a key is not a valid name for a variable"));
        }
        writer.attribute(field)?;
    }
    writer.finish()
}

fn literal(tree: &Tree, id: ExprId, depth: u16) -> Outcome {
    let part = |id| literal(tree, id, depth + 1);
    match tree.expr(tree.unwrap(id)) {
        _ if depth > MAX_VALUE_DEPTH => Err(CallError::Unknown),
        Expr::Null => Ok(Value::bare_null()),
        Expr::Bool(known) => Ok(Value::bool(*known)),
        Expr::Number(digits) => number_in_text(digits).ok_or(CallError::Unknown),
        Expr::String(text) | Expr::Key(text) => string(text),
        Expr::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } => part(*operand)?
            .as_number()
            .map(Number::negate)
            .map(Value::number)
            .ok_or(CallError::Unknown),
        Expr::Tuple(items) => within_limits(Value::tuple(
            items.iter().copied().map(part).collect::<Outcome<_>>()?,
        )),
        Expr::Object(items) => {
            let fields = items.iter().map(|item| {
                Ok(Field::new(
                    part(item.key)?.as_str().ok_or(CallError::Unknown)?.clone(),
                    part(item.value)?,
                ))
            });
            within_limits(Value::object(fields.collect::<Outcome<_>>()?))
        }
        Expr::Name(_) | Expr::Call(_) => Err(CallError::at(
            0,
            "a tfvars file cannot use references or functions",
        )),
        _ => Err(CallError::Unknown),
    }
}

fn is_name(key: &str) -> Outcome<bool> {
    if key.chars().all(is_settled) {
        Ok(is_identifier(key))
    } else {
        Err(CallError::Unknown)
    }
}

/// Whether we know how Terraform classes the character.
fn is_settled(character: char) -> bool {
    character.is_ascii() || (character <= LAST_SETTLED_LETTER && character.is_alphabetic())
}

#[derive(Default)]
struct Line {
    /// What stands before an `=`.
    key: Option<String>,
    text: String,
    /// The brackets that it opens, less those that it closes.
    opens: i32,
}

/// Lays values out as `terraform fmt` does.
#[derive(Default)]
struct Writer {
    lines: Vec<Line>,
    current: Line,
    size: usize,
}

impl Writer {
    fn value(&mut self, value: &Value) -> Outcome<()> {
        match Known::of(value)? {
            Known::Null => self.push("null", 0),
            Known::Bool(known) => self.push(&known.to_string(), 0),
            Known::Number(number) => self.push(&number.to_string(), 0),
            Known::String(text) => self.push(&quoted(text)?, 0),
            Known::Sequence(items) => {
                self.push("[", 1)?;
                for (index, item) in items.iter().enumerate() {
                    self.push(if index > 0 { ", " } else { "" }, 0)?;
                    self.value(item)?;
                }
                self.push("]", -1)
            }
            Known::Mapping([]) => self.push("{}", 0),
            Known::Mapping(fields) => {
                self.push("{", 1)?;
                self.end_line();
                fields.iter().try_for_each(|field| self.attribute(field))?;
                self.push("}", -1)
            }
        }
    }

    fn attribute(&mut self, field: &Field) -> Outcome<()> {
        self.size += field.name.len();
        self.current.key = Some(if is_name(&field.name)? {
            field.name.to_string()
        } else {
            quoted(&field.name)?
        });
        self.value(&field.value)?;
        self.end_line();
        Ok(())
    }

    fn push(&mut self, text: &str, opens: i32) -> Outcome<()> {
        self.current.text.push_str(text);
        self.current.opens += opens;
        self.size += text.len();
        check_size(self.size)
    }

    fn end_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.current));
    }

    /// A line that opens brackets indents by one step, however many they are. One-line attributes are aligned.
    fn finish(mut self) -> Outcome {
        self.end_line();
        let is_aligned = |line: &Line| line.key.is_some() && line.opens == 0;
        let (mut text, mut steps) = (String::new(), Vec::new());
        for run in self.lines.chunk_by(|a, b| is_aligned(a) && is_aligned(b)) {
            let width = run
                .iter()
                .filter_map(|line| line.key.as_deref())
                .map(character_count)
                .max()
                .unwrap_or(0);
            for line in run {
                close_steps(&mut steps, -line.opens);
                text.push_str(&"  ".repeat(steps.len()));
                steps.extend(Some(line.opens).filter(|opens| *opens > 0));
                if let Some(key) = &line.key {
                    text.extend([key, &" ".repeat(width - character_count(key)), " = "]);
                }
                text.extend([&line.text, "\n"]);
                check_size(text.len())?;
            }
        }
        text.pop();
        string(text)
    }
}

/// Each step holds the number of brackets that keep it open.
fn close_steps(steps: &mut Vec<i32>, mut brackets: i32) {
    while brackets > 0
        && let Some(open) = steps.pop()
    {
        steps.extend(Some(open - brackets).filter(|left| *left > 0));
        brackets -= open;
    }
}

fn quoted(text: &str) -> Outcome<String> {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
            _ if character.is_control() => {
                quoted.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            _ if is_settled(character) => quoted.push(character),
            _ => return Err(CallError::Unknown),
        }
    }
    Ok(quoted.replace("${", "$${").replace("%{", "%%{") + "\"")
}
