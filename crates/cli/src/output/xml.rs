//! JUnit and Checkstyle, in the shapes that TFLint gives them.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use tflint_engine::{Diagnostic, Position, Range, Report, RunError};

use super::wording::{capitalized_level, details, page_path, tflint_level};
use super::{Printing, plain, remaining};

/// TFLint's name for the file, and the rule, of an error that has none.
const APPLICATION: &str = "(application)";

pub fn write_junit(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let count = (remaining(report).count() + report.errors.len()).to_string();
    let findings = remaining(report).map(|diagnostic| Failure::of_finding(diagnostic, printing));
    let mut failures = findings.chain(
        report
            .errors
            .iter()
            .map(|error| Failure::of_error(error, printing)),
    );
    let mut names = TestNames::default();
    document(out, "testsuites", |xml| {
        let totals = [
            ("tests", count.as_str()),
            ("failures", &count),
            ("time", "0"),
            ("name", ""),
        ];
        xml.create_element("testsuite")
            .with_attributes(totals)
            .write_inner_content(|xml| {
                xml.create_element("properties").write_empty()?;
                failures.try_for_each(|failure| failure.write(&mut names, xml))
            })?;
        Ok(())
    })
}

pub fn write_checkstyle(
    report: &Report,
    printing: &Printing,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut files: BTreeMap<String, Vec<Violation>> = BTreeMap::new();
    for diagnostic in remaining(report) {
        let file = files
            .entry(printing.path(&diagnostic.primary.range.source.path))
            .or_default();
        file.push(Violation::of_finding(diagnostic));
    }
    for error in &report.errors {
        files
            .entry(file_of(error, printing))
            .or_default()
            .push(Violation::of_error(error));
    }
    document(out, "checkstyle", |xml| {
        for (name, violations) in &files {
            let file = xml
                .create_element("file")
                .with_attribute(("name", plain::line(name).as_str()));
            file.write_inner_content(|xml| {
                violations
                    .iter()
                    .try_for_each(|violation| violation.write(xml))
            })?;
        }
        Ok(())
    })
}

fn document<W: Write>(
    out: W,
    root: &str,
    content: impl FnOnce(&mut Writer<W>) -> io::Result<()>,
) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element(root).write_inner_content(content)?;
    writeln!(xml.get_mut())
}

fn file_of(error: &RunError, printing: &Printing) -> String {
    error
        .path
        .as_deref()
        .map_or(APPLICATION.to_owned(), |path| printing.path(path))
}

/// How often each name has been given. GitLab shows only the first test of a name.
#[derive(Default)]
struct TestNames(HashMap<String, usize>);

impl TestNames {
    fn unique(&mut self, name: String) -> String {
        let count = self.0.entry(name.clone()).or_default();
        *count += 1;
        match count {
            1 => name,
            _ => format!("{name} ({count})"),
        }
    }
}

/// A JUnit test case.
struct Failure {
    file: String,
    name: String,
    level: &'static str,
    message: String,
    body: Vec<String>,
}

impl Failure {
    fn of_finding(diagnostic: &Diagnostic, printing: &Printing) -> Failure {
        let (name, level) = (diagnostic.rule.name, capitalized_level(diagnostic.severity));
        let file = printing.path(&diagnostic.primary.range.source.path);
        let range = format!("{file}:{}", extent(&diagnostic.primary.range));
        let mut body = vec![
            format!("{level}: {}", diagnostic.message),
            format!("Rule: {name}"),
            format!("Range: {range}"),
        ];
        body.extend(details(diagnostic, printing));
        Failure {
            file,
            name: format!("{name} {range}"),
            level,
            message: format!("{range}: {}", diagnostic.message),
            body,
        }
    }

    fn of_error(error: &RunError, printing: &Printing) -> Failure {
        let message = printing.error(error);
        let body = vec![format!("Error: {message}")];
        Failure {
            file: file_of(error, printing),
            name: "application_error".to_owned(),
            level: "error",
            message,
            body,
        }
    }

    fn write(&self, names: &mut TestNames, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let file = plain::line(&self.file);
        let message = plain::line(&self.message);
        let name = names.unique(plain::line(&self.name));
        let body = self
            .body
            .iter()
            .map(|part| plain::lines(part))
            .collect::<Vec<_>>()
            .join("\n");
        let case = [
            ("classname", file.as_str()),
            ("name", name.as_str()),
            ("time", "0"),
        ];
        xml.create_element("testcase")
            .with_attributes(case)
            .write_inner_content(|xml| {
                let failure = xml
                    .create_element("failure")
                    .with_attributes([("message", message.as_str()), ("type", self.level)]);
                failure.write_text_content(BytesText::new(&body)).map(drop)
            })?;
        Ok(())
    }
}

/// As Terraform writes a range: `2,1-13`, or `2,1-4,2` over several lines.
fn extent(Range { start, end, .. }: &Range) -> String {
    match start.line == end.line {
        true => format!("{},{}-{}", start.line, start.column, end.column),
        false => format!(
            "{},{}-{},{}",
            start.line, start.column, end.line, end.column
        ),
    }
}

/// A Checkstyle error.
struct Violation<'a> {
    rule: &'static str,
    link: String,
    start: Position,
    level: &'static str,
    message: &'a str,
}

impl<'a> Violation<'a> {
    fn of_finding(diagnostic: &'a Diagnostic) -> Self {
        Violation {
            rule: diagnostic.rule.name,
            link: page_path(diagnostic.rule),
            start: diagnostic.primary.range.start,
            level: tflint_level(diagnostic.severity),
            message: &diagnostic.message,
        }
    }

    fn of_error(error: &'a RunError) -> Self {
        let start = error.position.unwrap_or(Position { line: 0, column: 0 });
        Violation {
            rule: APPLICATION,
            link: String::new(),
            start,
            level: "error",
            message: &error.message,
        }
    }

    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let (line, column, message) = (
            self.start.line.to_string(),
            self.start.column.to_string(),
            plain::line(self.message),
        );
        let attributes = [
            ("source", self.rule),
            ("line", &line),
            ("column", &column),
            ("severity", self.level),
            ("message", &message),
            ("link", &self.link),
            ("rule", self.rule),
        ];
        xml.create_element("error")
            .with_attributes(attributes)
            .write_empty()
            .map(drop)
    }
}
