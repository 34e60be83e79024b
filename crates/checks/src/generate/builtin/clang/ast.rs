//! Picks the functions out of `-ast-dump=json` as it streams by.
//!
//! A dump can run to hundreds of megabytes. Clang prints one key on each line and indents by depth, so
//! the lines can be read one at a time, with only the path to the current node in memory.

use std::io;

use bstr::ByteSlice;
use recheck_base::scan::Scan;

use crate::generate::generator::Found;
use crate::{Definition, Error};

#[derive(Clone, Copy, Default, PartialEq)]
enum NodeKind {
    /// A scope that the script looks into.
    Scope,
    /// A template's specialization, which the script looks into too. Its members take its line and its name.
    Specialization,
    Function,
    Structor,
    Body,
    Other,
    /// A parameter, or a node without a kind.
    #[default]
    Parameter,
}

#[derive(Default)]
struct Node {
    indent: usize,
    kind: NodeKind,
    definition: Definition,
    has_own_line: bool,
    is_implicit: bool,
    is_extern: bool,
    has_more_than_parameters: bool,
}

/// Takes Clang's `-ast-dump=json` in pieces of any size, and keeps only its functions.
#[derive(Default)]
pub struct AstScanner {
    partial_line: Vec<u8>,
    path: Vec<Node>,
    /// The indentation of the `"loc"` being read, if one is.
    location: Option<usize>,
    /// The last line printed, which Clang does not repeat.
    line: usize,
    definitions: Vec<Definition>,
    has_input: bool,
    has_whole_tree: bool,
}

impl AstScanner {
    /// The functions, in the order of the tree.
    ///
    /// # Errors
    ///
    /// Fails if Clang printed something, but no whole tree in the layout that this reads.
    pub fn finish(mut self) -> Result<Vec<Definition>, Error> {
        let last_line = std::mem::take(&mut self.partial_line);
        self.read(&last_line);
        if self.has_input && !self.has_whole_tree {
            return Err(Error::SyntaxTree);
        }
        Ok(self.definitions)
    }

    fn read(&mut self, line: &[u8]) {
        let (indent, text) = line.run_of(|byte| byte == b' ');
        let (indent, text) = (indent.len(), text.trim_suffix(b","));
        if let Some(digits) = text.after("\"line\": ") {
            self.line = digits.leading_number().unwrap_or(0);
        }
        match (text, self.location, self.path.last_mut()) {
            (b"}", Some(opened), Some(node)) if indent == opened => {
                self.location = None;
                node.definition.line = self.line;
            }
            (_, Some(opened), Some(node)) => {
                node.has_own_line |= indent == opened + 2 && text.starts_with(b"\"line\"");
                // Of a macro's two locations, the later is where it is used.
                if text.starts_with_any(&["\"offset\"", "\"includedFrom\""]) {
                    node.definition.is_in_test = text.starts_with(b"\"offset\"");
                }
            }
            (b"{", ..) => self.path.push(Node {
                indent,
                ..Node::default()
            }),
            (b"}", _, Some(node)) if indent == node.indent => self.close(),
            (b"\"loc\": {", _, Some(node)) if indent == node.indent + 2 => {
                self.location = Some(indent)
            }
            (_, _, Some(node)) if indent == node.indent + 2 => node.read_key(text),
            _ => {}
        }
    }

    fn close(&mut self) {
        let Some(node) = self.path.pop() else { return };
        self.has_whole_tree |= self.path.is_empty() && node.kind == NodeKind::Scope;
        let is_reached = || {
            self.path
                .iter()
                .all(|outer| matches!(outer.kind, NodeKind::Scope | NodeKind::Specialization))
        };
        if matches!(node.kind, NodeKind::Function | NodeKind::Structor)
            && node.has_more_than_parameters
            && !(node.is_implicit && node.is_extern)
        {
            let anchor = self
                .path
                .last()
                .filter(|outer| outer.kind == NodeKind::Specialization && is_reached())
                .unwrap_or(&node);
            let Definition {
                line,
                ref name,
                is_in_test,
                ..
            } = anchor.definition;
            let found = Found::by_scripts_if(anchor.has_own_line && is_reached());
            let symbol = if node.definition.symbol.is_empty() {
                &node.definition.name
            } else {
                &node.definition.symbol
            }
            .clone();
            let is_structor = node.kind == NodeKind::Structor;
            if is_in_test || found == Found::ByScripts {
                self.definitions.push(Definition {
                    line,
                    name: name.clone(),
                    symbol,
                    found,
                    is_in_test,
                    is_structor,
                    ..node.definition
                });
            }
        }
        if let Some(outer) = self.path.last_mut() {
            outer.has_more_than_parameters |= node.kind != NodeKind::Parameter;
            outer.definition.has_body |= node.kind == NodeKind::Body;
        }
    }
}

impl Node {
    fn read_key(&mut self, text: &[u8]) {
        let Some((key, value)) = text.split_once_str(": ") else {
            return;
        };
        let value = value.strip_circumfix(b"\"", b"\"").unwrap_or(value);
        match key {
            b"\"kind\"" => {
                self.kind = match value {
                    b"TranslationUnitDecl"
                    | b"NamespaceDecl"
                    | b"LinkageSpecDecl"
                    | b"CXXRecordDecl" => NodeKind::Scope,
                    b"ClassTemplateSpecializationDecl" => NodeKind::Specialization,
                    b"FunctionDecl" | b"CXXMethodDecl" | b"CXXConversionDecl"
                    | b"ObjCMethodDecl" => NodeKind::Function,
                    b"CXXConstructorDecl" | b"CXXDestructorDecl" => NodeKind::Structor,
                    b"CompoundStmt" | b"CXXTryStmt" | b"CoroutineBodyStmt" => NodeKind::Body,
                    b"ParmVarDecl" => NodeKind::Parameter,
                    _ => NodeKind::Other,
                }
            }
            b"\"name\"" if self.kind != NodeKind::Other => self.definition.name = value.into(),
            b"\"mangledName\"" => self.definition.symbol = value.into(),
            b"\"isImplicit\"" => self.is_implicit = true,
            b"\"storageClass\"" => {
                (self.is_extern, self.definition.is_static) =
                    (value == b"extern", value == b"static")
            }
            _ => {}
        }
    }
}

impl io::Write for AstScanner {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.has_input |= !bytes.is_empty();
        for piece in bytes.lines_with_terminator() {
            match piece.strip_suffix(b"\n") {
                Some(line) if self.partial_line.is_empty() => self.read(line),
                Some(end) => {
                    let line = [&std::mem::take(&mut self.partial_line), end].concat();
                    self.read(&line);
                }
                None => self.partial_line.extend(piece),
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_dump_in_another_layout_is_an_error() {
        let mut scanner = AstScanner::default();
        scanner
            .write_all(b"{\"kind\":\"TranslationUnitDecl\",\"inner\":[]}\n")
            .unwrap();
        std::assert_matches!(scanner.finish(), Err(Error::SyntaxTree));
    }

    #[test]
    fn a_dump_may_be_cut_anywhere() {
        let dump = r#"{
  "kind": "TranslationUnitDecl",
  "inner": [
    {
      "kind": "FunctionDecl",
      "loc": {
        "offset": 9,
        "line": 3
      },
      "name": "f",
      "mangledName": "_Z1fv",
      "inner": [
        {
          "kind": "CompoundStmt"
        }
      ]
    }
  ]
}"#;
        for size in [1, 7, dump.len()] {
            let mut scanner = AstScanner::default();
            for piece in dump.as_bytes().chunks(size) {
                scanner.write_all(piece).unwrap();
            }
            let [found] = &scanner.finish().unwrap()[..] else {
                panic!("there is one function")
            };
            assert_eq!(
                (found.line, &found.symbol[..], found.has_body),
                (3, &b"_Z1fv"[..], true)
            );
        }
    }
}
