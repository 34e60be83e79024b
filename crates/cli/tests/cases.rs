//! Runs each case in `testdata/cases`, whose format `testdata/README.md` describes.

mod sandbox;

use std::fs;
use std::path::Path;

use bstr::{ByteSlice, ByteVec};
use libtest_mimic::{Arguments, Trial};

use sandbox::{REPOSITORY, Sandbox};

struct Case {
    name: String,
    fields: Vec<(String, String)>,
    text: String,
}

impl Case {
    fn parse(source: &str) -> Self {
        let (head, text) = source.split_once("\n--\n").expect("a case has a line `--`");
        let (name, fields) = head.split_once('\n').expect("a case has fields");
        let field = |line: &str| {
            line.split_once(": ")
                .map(|(key, value)| (key.into(), value.into()))
                .expect("a field is `key: value`")
        };
        Self {
            name: name.into(),
            fields: fields.lines().map(field).collect(),
            text: text.trim_end().to_owned() + "\n",
        }
    }

    fn all<'c>(&'c self, key: &'c str) -> impl Iterator<Item = &'c str> {
        self.fields
            .iter()
            .filter(move |(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    fn run(&self) {
        let sandbox = Sandbox::new();
        let edit = |text: Vec<u8>, edit: &str| {
            let (old, new) = edit.split_once(" => ").expect("an edit is `old => new`");
            assert!(
                text.contains_str(Vec::unescape_bytes(old)),
                "there is no `{old}` to edit"
            );
            text.replace(
                Vec::unescape_bytes(old),
                Vec::unescape_bytes(new.trim_matches('"')),
            )
        };
        let path = sandbox.write(
            &self.name,
            self.all("saved").fold(self.text.clone().into(), edit),
        );
        for change in self.all("generated, then") {
            let release = self
                .all("flag")
                .filter(|flag| flag.starts_with("--llvm-release="));
            sandbox
                .recheck(&Vec::from_iter(release.chain([&*self.name])))
                .exits(0);
            sandbox.write(&self.name, edit(fs::read(&path).unwrap(), change));
        }

        let before = fs::read(&path).unwrap();
        let args: Vec<&str> = self.all("flag").chain([&*self.name]).collect();
        let is_refused = self.all("refused").next().is_some();
        let ran = sandbox.recheck(&args).exits(if is_refused { 2 } else { 0 });
        self.all("refused")
            .chain(self.all("says"))
            .fold(ran, |ran, text| ran.says(text));
        let after = fs::read(&path).unwrap();
        if is_refused || self.all("untouched").next().is_some() {
            return assert_eq!(after.as_bstr(), before.as_bstr());
        }

        let shown = after.to_str_lossy();
        for (key, is_wanted) in [("has", true), ("lacks", false)] {
            for text in self.all(key) {
                assert_eq!(
                    after.contains_str(Vec::unescape_bytes(text)),
                    is_wanted,
                    "{key}: {text}\n\n{shown}"
                );
            }
        }
        sandbox.recheck(&[&["--diff"], &args[..]].concat()).exits(0);
        // lit itself cannot run a file with an odd name.
        let plain = format!("plain.{}", path.extension().unwrap().display());
        sandbox.write(&plain, &after);
        sandbox.lit("", &[&plain]).exits(0);
    }
}

fn main() {
    const KEYS: &[&str] = &[
        "why",
        "flag",
        "saved",
        "generated, then",
        "has",
        "lacks",
        "says",
        "refused",
        "untouched",
    ];
    let mut trials = Vec::new();
    for file in fs::read_dir(Path::new(REPOSITORY).join("testdata/cases")).unwrap() {
        let path = file.unwrap().path();
        for case in format!("\n{}", fs::read_to_string(&path).unwrap())
            .split("\n=== ")
            .skip(1)
            .map(Case::parse)
        {
            assert!(
                case.fields.iter().all(|(key, _)| KEYS.contains(&&**key)),
                "{} has an unknown field",
                case.name
            );
            trials.push(Trial::test(
                format!("{}::{}", path.file_stem().unwrap().display(), case.name),
                move || {
                    case.run();
                    Ok(())
                },
            ));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
