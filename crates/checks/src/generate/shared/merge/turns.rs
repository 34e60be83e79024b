//! Chooses prefixes for IR's global lines, which each run takes in its turn.

pub(crate) struct Turns<'p> {
    served: Vec<&'p str>,
    /// Whether a run is done once any of its prefixes is served, rather than one that it lists earlier.
    serves_runs_once: bool,
}

impl<'p> Turns<'p> {
    pub(crate) fn new(serves_runs_once: bool) -> Self {
        Self {
            served: Vec::new(),
            serves_runs_once,
        }
    }

    /// A run's prefixes up to the first that has lines, and those lines, unless the run is served.
    pub(crate) fn take<'l, T>(
        &mut self,
        prefixes: &'l [&'p str],
        lines_under: impl Fn(&[&'p str]) -> Option<T>,
    ) -> Option<(&'l [&'p str], T)> {
        for (position, prefix) in prefixes.iter().enumerate() {
            let rivals = if self.serves_runs_once {
                prefixes
            } else {
                &prefixes[position..=position]
            };
            if rivals.iter().any(|rival| self.served.contains(rival)) {
                return None;
            }
            let scope = &prefixes[..=position];
            if let Some(lines) = lines_under(scope) {
                self.served.push(prefix);
                return Some((scope, lines));
            }
        }
        None
    }
}
