//! Whose name stands in a header: a built-in generator, or one that the project declares.

use std::sync::Arc;

use crate::generate::generator::{Generate, Row};
use crate::syntax::header::Header;
use crate::{Declaration, Generator};

#[derive(Clone, Copy)]
pub(crate) enum Author<'r> {
    BuiltIn(Generator),
    /// With the name of its script.
    Declared(&'r str, &'r Declaration),
}

impl<'r> Author<'r> {
    pub(crate) fn behaviour(self) -> Arc<dyn Generate> {
        match self {
            Self::BuiltIn(generator) => generator.behaviour(),
            Self::Declared(_, declaration) => match &declaration.table.like {
                Some(like) => like.0.behaviour(),
                None => Arc::new(declaration.clone()),
            },
        }
    }

    pub(crate) fn row(self) -> &'static Row {
        self.behaviour().row()
    }

    /// The options that its headers may hold, and that have no effect.
    pub(crate) fn ignored_options(self) -> Vec<String> {
        let names = self
            .declaration()
            .into_iter()
            .flat_map(|declaration| &declaration.table.ignore_options);
        names.map(|name| name.0.clone()).collect()
    }

    pub(crate) fn declaration(self) -> Option<&'r Declaration> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Declared(_, declaration) => Some(declaration),
        }
    }

    /// Its script, as a new header names it.
    pub(crate) fn script(self) -> String {
        match self {
            Self::BuiltIn(generator) => format!("utils/{}", generator.script()),
            Self::Declared(script, _) => script.into(),
        }
    }

    pub(crate) fn is_named_by(self, header: &Header<'_>) -> bool {
        match self {
            Self::BuiltIn(it) => header.names(it.script()) || header.is_known_to(&self.script()),
            Self::Declared(script, _) => header.names(script),
        }
    }

    pub(crate) fn tool(self) -> &'r str {
        let own = self
            .declaration()
            .and_then(|declaration| declaration.table.tool.as_ref());
        own.map_or(self.row().tool, |tool| &tool.0)
    }

    /// The comment marker, for a file with this extension.
    pub(crate) fn marker(self, extension: &str) -> &'r str {
        let own = self
            .declaration()
            .and_then(|declaration| declaration.table.marker.as_ref());
        own.map_or(self.row().marker_for(extension), |marker| &marker.0)
    }

    /// Whether a test without a header may be given to it. A mere second name for a script takes none.
    pub(crate) fn takes_new_tests(self) -> bool {
        self.declaration()
            .is_none_or(|declaration| declaration.table.tool.is_some())
    }
}
