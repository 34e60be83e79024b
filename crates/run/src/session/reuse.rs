//! Answers a call from memory or the cache, and keeps track of all that a session's results depend on.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Mutex;

use recheck_base::{Bytes, lock};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::inputs::{Inputs, cites_position};
use super::launch::Finished;
use super::{Output, Session};
use crate::cache::{Key, Observation};
use crate::error::Error;
use crate::tools::Tool;

/// A command's result as it is remembered.
#[derive(Clone, Serialize, Deserialize)]
struct CachedResult {
    /// Set if the output depends on comments, to the key that covers them.
    exact: Option<Key>,
    /// Whether the tool saw another path than the test's, which a hash of that path would show.
    is_from_copy: bool,
    /// `None` if they cannot be told.
    headers: Option<Vec<Observation>>,
    status: i32,
    #[serde(with = "serde_bytes_arc")]
    stdout: Bytes,
    #[serde(with = "serde_bytes_arc")]
    stderr: Bytes,
}

impl CachedResult {
    fn new(call: &Call<'_>, inputs: &Inputs, run: Finished) -> Self {
        let Output {
            status,
            stdout,
            stderr,
            ..
        } = run.output;
        let is_positional = cites_position(call, &stdout) || cites_position(call, &stderr);
        Self {
            exact: is_positional.then_some(inputs.exact),
            is_from_copy: run.is_from_copy,
            headers: run.headers,
            status: status.into_raw(),
            stdout,
            stderr,
        }
    }

    fn answers(&self, call: &Call<'_>, inputs: &Inputs) -> bool {
        self.exact.is_none_or(|exact| exact == inputs.exact)
            && !(self.is_from_copy && call.test.is_saved())
    }

    fn has_current_headers(&self) -> bool {
        self.headers
            .as_ref()
            .is_some_and(|headers| headers.iter().all(Observation::holds))
    }
}

/// All outside the test that a session's results depend on.
#[derive(Default, Serialize, Deserialize)]
struct Dependencies {
    /// The identity of the tool that was found for each program and main tool.
    tools: HashMap<(String, String), Key>,
    files: HashSet<Observation>,
    #[serde(skip)]
    has_unknown: bool,
}

#[derive(Default)]
pub(super) struct Memory {
    entries: Mutex<HashMap<Key, CachedResult>>,
    dependencies: Mutex<Dependencies>,
}

impl Memory {
    pub(super) fn depend_on_unknown(&self) {
        lock(&self.dependencies).has_unknown = true;
    }

    /// `None` stands for files that cannot be told.
    pub(super) fn depend_on_files(&self, files: Option<&[Observation]>) {
        match files {
            Some(files) => lock(&self.dependencies).files.extend(files.iter().cloned()),
            None => self.depend_on_unknown(),
        }
    }

    /// The identity that counts is the one from before the tool first ran.
    pub(super) fn depend_on_tool(&self, program: &str, main: &str, tool: &Tool) {
        let query = (program.to_owned(), main.to_owned());
        if !lock(&self.dependencies).tools.contains_key(&query) {
            match tool.identity() {
                Some(identity) => drop(
                    lock(&self.dependencies)
                        .tools
                        .entry(query)
                        .or_insert(identity),
                ),
                None => self.depend_on_unknown(),
            }
        }
    }
}

impl Session<'_> {
    /// Keeps `value` in the cache, for as long as all that this session's commands read stays the same.
    pub fn remember(&self, key: Key, value: &impl Serialize) {
        let dependencies = lock(&self.memory.dependencies);
        if let Some(cache) = self.context.cache.filter(|_| !dependencies.has_unknown) {
            cache.put(key, &(&*dependencies, value));
        }
    }

    /// What an earlier session remembered, if it still holds.
    pub fn recall<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let (dependencies, value): (Dependencies, T) = self.context.cache?.get(key)?;
        let is_same_tool = |((program, main), identity): (&(String, String), &Key)| {
            let finding = self.context.tools.find(program, main);
            finding.is_ok_and(|finding| finding.tool.identity() == Some(*identity))
        };
        let holds = dependencies.tools.iter().all(is_same_tool)
            && dependencies.files.iter().all(Observation::holds);
        holds.then_some(value)
    }

    /// The inputs of a call, where known, and whether to ask it for its headers.
    fn inspect(&self, call: &Call<'_>) -> (Option<Inputs>, bool) {
        let inputs = Inputs::of(call);
        self.memory
            .depend_on_files(inputs.as_ref().map(|inputs| &inputs.files[..]));
        let lists_headers = self.context.cache.is_some()
            && inputs.as_ref().is_some_and(|inputs| inputs.has_headers);
        (inputs, lists_headers)
    }

    pub(super) fn call(&self, call: &Call<'_>) -> Result<Output, Error> {
        let (inputs, lists_headers) = self.inspect(call);
        let Some(inputs) = inputs.filter(|_| !call.uses_scratch()) else {
            return Ok(self.finish(self.run_anew(call, lists_headers)?));
        };
        let in_memory = lock(&self.memory.entries).get(&inputs.key).cloned();
        let entry = match in_memory.filter(|entry| entry.answers(call, &inputs)) {
            Some(entry) => entry,
            None => self.through_cache(call, &inputs, lists_headers)?,
        };
        self.memory.depend_on_files(entry.headers.as_deref());
        lock(&self.memory.entries).insert(inputs.key, entry.clone());
        Ok(Output {
            status: ExitStatus::from_raw(entry.status),
            stdout: entry.stdout,
            stderr: entry.stderr,
            ignored: None,
        })
    }

    fn through_cache(
        &self,
        call: &Call<'_>,
        inputs: &Inputs,
        lists_headers: bool,
    ) -> Result<CachedResult, Error> {
        let run = || {
            Ok(CachedResult::new(
                call,
                inputs,
                self.run_anew(call, lists_headers)?,
            ))
        };
        let Some((cache, identity)) = self
            .context
            .cache
            .and_then(|cache| Some((cache, call.tool.identity()?)))
        else {
            return run();
        };
        let key = Key::of(&(identity, inputs.key));
        let stored: Option<CachedResult> = cache.get(key);
        if let Some(entry) =
            stored.filter(|entry| entry.answers(call, inputs) && entry.has_current_headers())
        {
            return Ok(entry);
        }
        let entry = run()?;
        // An input that changed meanwhile may not be the one that the key names.
        if call.expect.allows(ExitStatus::from_raw(entry.status))
            && entry.headers.is_some()
            && call.tool.identity() == Some(identity)
            && inputs.files.iter().all(Observation::holds)
        {
            cache.put(key, &entry);
        }
        Ok(entry)
    }

    /// Runs a call whose output is too large to keep.
    pub(super) fn stream(&self, call: &Call<'_>, stdout: &mut dyn Write) -> Result<Output, Error> {
        let (_, lists_headers) = self.inspect(call);
        Ok(self.finish(self.run_into(call, lists_headers, stdout)?))
    }

    fn finish(&self, run: Finished) -> Output {
        self.memory.depend_on_files(run.headers.as_deref());
        run.output
    }
}

/// serde would otherwise handle the bytes one by one.
mod serde_bytes_arc {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Bytes;

    pub(super) fn serialize<S: Serializer>(
        bytes: &Bytes,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Bytes, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| bytes.to_vec().into())
    }
}
