//! Decides what each outer variable that a body assigns is: a reduction, private, or an error.

use super::facts::{Assignment, Facts, Reduction, ReductionKind, Scalars};
use crate::syntax::directive::{LoopClauses, Operator};
use crate::syntax::{Errors, Place};

pub fn carried(name: &str) -> String {
    format!(
        "`{name}` carries a value from one iteration to the next, so they cannot run in parallel; \
         declare it inside the loop, use it only as a reduction, such as `{name} += …`, \
         or, for a running total, add a clause such as `scan(+: {name})`"
    )
}

pub fn used_whole(array: &Place, whole: &Place) -> String {
    format!(
        "the loop changes `{array}`, so it cannot also use `{whole}` as a whole; use single elements and fields"
    )
}

/// `facts` are those of a walk that knew of no scalars.
pub fn classify(facts: &Facts, clauses: &LoopClauses, errors: &mut Errors) -> Scalars {
    let mut scalars = Scalars::default();
    let mut seen: Vec<&Place> = Vec::new();
    for first in &facts.assignments {
        let place = &first.place;
        if seen.iter().any(|seen| seen.overlaps(place)) {
            continue;
        }
        seen.push(place);
        if let Some(array) =
            facts.arrays.iter().find(|array| array.overlaps(place) && first.uses_old_value)
        {
            errors.at(place, used_whole(array, place));
            continue;
        }
        let mut related = facts.assignments.iter().filter(|other| other.place.overlaps(place));
        let uniform =
            related.clone().all(|other| other.place == *place && other.operator == first.operator);
        let symbol = |assignment: &Assignment| assignment.operator.map(Operator::symbol);
        if !uniform
            && symbol(first).is_some()
            && related.clone().all(|other| other.place == *place && symbol(other) == symbol(first))
        {
            errors.at(place, format!("`{place}` is updated both by a comparison and by a method, which treat NaN differently; use one way"));
            continue;
        }
        let captures = facts.captures.iter().map(|capture| &capture.place);
        let read = captures.chain(&facts.arrays).find(|other| other.overlaps(place));
        let is_scanned = clauses.scans.iter().any(|(_, scanned)| scanned == place);
        let combiner = first
            .combiner
            .clone()
            .filter(|_| related.clone().all(|other| other.combiner.is_some()));
        match first.operator {
            Some(operator) if uniform && (read.is_none() || is_scanned) => {
                let kind = match combiner {
                    _ if is_scanned => ReductionKind::Scan,
                    Some(combiner) if first.ends_a_chain => ReductionKind::Chain(combiner),
                    Some(combiner) if clauses.lists(place) => ReductionKind::Listed(combiner),
                    _ => ReductionKind::Inferred,
                };
                scalars.reductions.push(Reduction { operator, place: place.clone(), kind });
            }
            _ if clauses.lists(place) => {}
            _ if !(uniform && first.uses_old_value)
                && related.any(|other| other.place.is_variable()) =>
            {
                scalars.privates.push(place.root.clone())
            }
            _ => errors.at(read.unwrap_or(place), carried(&place.to_string())),
        }
    }
    for (listed, place) in clauses.reductions.iter().chain(&clauses.scans) {
        let symbol = listed.symbol();
        let found = scalars.reductions.iter().find(|found| found.place == *place);
        let problem = match (found.map(|found| found.operator.symbol()), clauses.function_of(place))
        {
            (Some(found), _) if found == symbol => continue,
            (None, None)
                if facts.arrays.contains(place)
                    && clauses.scans.iter().all(|(_, scanned)| scanned != place) =>
            {
                continue;
            }
            (_, Some(function)) => {
                let function = &function.segments.last().expect("a path has a segment").ident;
                format!(
                    "the loop must update `{place}` only as `{place} = {function}({place}, …)` or \
                     `{place} = {place}.{function}(…)`, and never read it"
                )
            }
            (Some(found), _) => {
                format!("the loop reduces `{place}` with `{found}`, not `{symbol}`")
            }
            _ if seen.iter().any(|seen| seen.overlaps(place)) => {
                format!(
                    "`{place}` is not a reduction: the loop may only fold values into it with `{symbol}`, and never read it"
                )
            }
            _ => format!("the loop never updates `{place}`"),
        };
        errors.at(place, problem);
    }
    for place in clauses.privates.iter().chain(&clauses.firstprivates) {
        let captures = facts.captures.iter().map(|capture| &capture.place);
        if scalars.reductions.iter().any(|reduction| reduction.place.overlaps(place)) {
            errors.at(place, format!(
                "each iteration adds to what earlier ones left in `{place}`, so it cannot be private; \
                 assign it before it is used, or make it a `reduction`"
            ));
        } else if !captures
            .chain(&facts.arrays)
            .chain(seen.iter().copied())
            .any(|used| used.overlaps(place))
        {
            errors.at(place, format!(
                "the loop uses no outer variable `{place}`; one that is declared inside it is private already"
            ));
        }
    }
    scalars
}
