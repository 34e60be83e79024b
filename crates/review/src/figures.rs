//! What is counted in a function's checks.

use std::iter::Sum;
use std::ops::Add;

use serde::Serialize;

/// The counts for some checked lines. Each is 0 where it does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Lines of assembly, MIR or IR that are instructions.
    pub instructions: i64,
    /// Instructions that a comment marks as spills.
    pub spills: i64,
    /// Instructions that a comment marks as reloads.
    pub reloads: i64,
    /// The sum of a cost model's valid costs, or llvm-mca's cycles.
    pub cost: i64,
    /// How many costs are `Invalid`.
    #[serde(skip_serializing_if = "is_zero")]
    pub invalid_costs: i64,
}

fn is_zero(count: &i64) -> bool {
    *count == 0
}

impl Add for Figures {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            instructions: self.instructions + other.instructions,
            spills: self.spills + other.spills,
            reloads: self.reloads + other.reloads,
            // LLVM's costs saturate too.
            cost: self.cost.saturating_add(other.cost),
            invalid_costs: self.invalid_costs + other.invalid_costs,
        }
    }
}

impl Sum for Figures {
    fn sum<I: Iterator<Item = Self>>(figures: I) -> Self {
        figures.fold(Self::default(), Add::add)
    }
}

/// One of the [`Figures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figure {
    /// [`Figures::instructions`]
    Instructions,
    /// [`Figures::spills`]
    Spills,
    /// [`Figures::reloads`]
    Reloads,
    /// [`Figures::cost`]
    Cost,
    /// [`Figures::invalid_costs`]
    InvalidCosts,
}

impl Figure {
    /// Every figure, in the order of a report.
    pub const ALL: &[Self] = &[
        Self::Instructions,
        Self::Spills,
        Self::Reloads,
        Self::Cost,
        Self::InvalidCosts,
    ];

    /// What a report calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Spills => "spills",
            Self::Reloads => "reloads",
            Self::Cost => "cost",
            Self::InvalidCosts => "Invalid costs",
        }
    }

    /// Its value.
    pub fn of(self, figures: &Figures) -> i64 {
        match self {
            Self::Instructions => figures.instructions,
            Self::Spills => figures.spills,
            Self::Reloads => figures.reloads,
            Self::Cost => figures.cost,
            Self::InvalidCosts => figures.invalid_costs,
        }
    }
}
