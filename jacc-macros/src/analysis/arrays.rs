//! Decides how the iterations share each array, and refuses what they cannot share.

use super::dependence::{self, Dependence};
use super::facts::{Access, Facts, Form, ReductionKind, Scalars};
use super::ir::{Bounds, Effect, Index, Role};
use super::{ParallelLoop, Subject, scalars};
use crate::syntax::directive::{LoopClauses, Manner, Operator};
use crate::syntax::{Errors, Place, position_or_push};

/// `facts` are those of a walk that took every update of an element for a fold.
pub fn roles(facts: &Facts, subject: &Subject, errors: &mut Errors) -> Vec<(Place, Role)> {
    let roles = facts.arrays.iter().enumerate().map(|(array, place)| {
        let role = role(facts, array, subject).unwrap_or_else(|error| {
            errors.push(error);
            Role::Divided
        });
        (place.clone(), role)
    });
    roles.collect()
}

fn role(
    facts: &Facts,
    array: usize,
    &Subject { clauses, around, .. }: &Subject,
) -> syn::Result<Role> {
    let (place, mut uses) = (&facts.arrays[array], facts.uses_of(array));
    let Some(first) = uses.clone().next() else { return Ok(Role::Divided) };
    let unlike = uses.clone().find(|access| {
        access.fold.is_none()
            || access.fold != first.fold
            || !access.fields.is_empty()
            || access.rows.len() != first.rows.len()
    });
    if uses.clone().any(|access| access.is_atomic) {
        return match uses.find(|access| !access.is_atomic) {
            Some(plain) => Err(syn::Error::new_spanned(
                &plain.source,
                format!(
                    "the loop uses `{place}` atomically elsewhere, so this must be atomic too; put `#[acc::atomic]` on its statement"
                ),
            )),
            None if !facts.is_written(array) || unlike.is_some() => Ok(Role::Atomic),
            None => Ok(Role::Accumulated),
        };
    }
    if let Some((listed, _)) = clauses.reductions.iter().find(|(_, listed)| listed == place) {
        let symbol = listed.symbol();
        return match unlike
            .or(Some(first).filter(|first| first.fold.map(Operator::symbol) != Some(symbol)))
        {
            None => Ok(Role::Accumulated),
            Some(other) => Err(syn::Error::new_spanned(
                &other.source,
                format!(
                    "`{place}` is listed as a reduction, so the loop may only fold values into its elements with `{symbol}`"
                ),
            )),
        };
    }
    if facts.is_written(array)
        && clauses.privates.iter().chain(&clauses.firstprivates).any(|listed| listed == place)
    {
        return Ok(Role::Private);
    }
    let is_fixed = |access: &Access| {
        access.index.iter().chain(&access.rows).all(|index| matches!(index, Index::Literal(_)))
    };
    let collides = uses.any(|access| !access.is_traceable() || is_fixed(access));
    let is_unchecked = clauses.independent.is_some() || clauses.manner == Manner::Serial;
    // Floats are not accumulated unasked, but an inspector may find that no two iterations meet.
    let is_inspected = around.kind_of(place).has_floats() && facts.is_scattered(array);
    Ok(if unlike.is_none() && collides && !is_unchecked && !is_inspected {
        Role::Accumulated
    } else {
        Role::Divided
    })
}

/// Takes a method to change an element that the iteration writes anyway, since that costs nothing.
pub fn trust_receivers(facts: &mut Facts) {
    for number in 0..facts.accesses.len() {
        let own = &facts.accesses[number];
        let covers = |other: &Access| {
            other.effect != Effect::Read
                && !other.is_atomic
                && (&other.index, &other.rows, &other.loops) == (&own.index, &own.rows, &own.loops)
                && own.guard.starts_with(&other.guard)
                && other.fields.iter().zip(&own.fields).all(|(a, b)| a == b)
                && other.fields.len() <= own.fields.len()
        };
        if own.form == Form::Receiver && own.is_traceable() && facts.uses_of(own.array).any(covers)
        {
            facts.accesses[number].effect = Effect::Update;
        }
    }
}

/// Marks the reads of other iterations' elements that keep to fields which the loop does not write.
pub fn separate_fields(facts: &mut Facts) {
    for number in 0..facts.accesses.len() {
        let read = &facts.accesses[number];
        let writes = || facts.uses_of(read.array).filter(|access| access.effect != Effect::Read);
        let diverges = |write: &Access| {
            let position = read.fields.iter().zip(&write.fields).position(|(a, b)| a != b);
            // Past a row, only the type of the cell itself can be asked for.
            write.rows.len() == read.rows.len()
                && position.is_some_and(|position| position == 0 || read.rows.is_empty())
        };
        let is_elsewhere = |write: &Access| {
            !read.is_traceable() || (&write.index, &write.rows) != (&read.index, &read.rows)
        };
        let separate = read.effect == Effect::Read
            && !read.may_be_union
            && writes().all(diverges)
            && writes().any(is_elsewhere);
        facts.accesses[number].separate_field = separate;
    }
}

/// Adds the arrays that no index shows: slices that are used whole, and the variables of scans.
pub fn add_unindexed(facts: &mut Facts, scalars: &mut Scalars) {
    let slices = facts
        .maybe_slices
        .iter()
        .map(|&capture| (facts.captures[capture].place.clone(), Effect::Read));
    let scans =
        scalars.reductions.iter().filter(|reduction| matches!(reduction.kind, ReductionKind::Scan));
    let scans: Vec<_> = scans.map(|scan| scan.place.clone()).collect();
    scalars
        .roles
        .get_or_insert_default()
        .extend(scans.iter().map(|place| (place.clone(), Role::Scanned)));
    for (place, effect) in
        slices.chain(scans.into_iter().map(|place| (place, Effect::Update))).collect::<Vec<_>>()
    {
        let source = quote::quote!(#place);
        let array = position_or_push(&mut facts.arrays, place);
        facts.accesses.push(Access::whole(array, effect, source));
    }
}

/// Refuses the writes that are sure to collide.
pub fn check_writes(
    facts: &Facts,
    scalars: &Scalars,
    clauses: &LoopClauses,
    bounds: &Bounds,
    errors: &mut Errors,
) {
    let written = || (0..facts.arrays.len()).filter(|&array| facts.is_written(array));
    for array in written().map(|array| &facts.arrays[array]) {
        if let Some(whole) =
            facts.captures.iter().find(|capture| !capture.length && capture.place.overlaps(array))
        {
            errors.at(&whole.place, scalars::used_whole(array, &whole.place));
        }
    }
    if clauses.independent.is_some() || clauses.manner == Manner::Serial {
        return;
    }
    let divided = written().filter(|&array| scalars.role(&facts.arrays[array]) == Role::Divided);
    let traceable = divided.filter(|&array| !facts.is_scattered(array));
    match dependence::certain(traceable.flat_map(|array| facts.uses_of(array)), 0, bounds) {
        Some(Dependence::Shared(write)) => {
            let message = format!(
                "every iteration writes this same element of `{0}`; declare the array inside the loop, \
                 list it in `private({0})` or in a `reduction` clause, or mark the loop `#[acc::seq]`",
                facts.arrays[write.array]
            );
            errors.at(&write.source, message);
        }
        Some(Dependence::Carried(access)) => {
            let message = format!(
                "another iteration writes this element of `{}`, so their order matters; write to a second array, \
                 or mark the loop `#[acc::seq]`",
                facts.arrays[access.array]
            );
            errors.at(&access.source, message);
        }
        None => {}
    }
}

/// Refuses the writes that neither the launch nor an inspector can tell apart.
pub fn check_scatters(analysed: &ParallelLoop, clauses: &LoopClauses) -> syn::Result<()> {
    if analysed.irregular.is_some()
        || clauses.independent.is_some()
        || clauses.manner == Manner::Serial
    {
        return Ok(());
    }
    let (facts, mut errors) = (&analysed.facts, Errors::default());
    let uses = analysed.scattered().flat_map(|array| facts.uses_of(array));
    for access in uses.filter(|access| !access.is_traceable() && !access.separate_field) {
        let message = format!(
            "cannot find out beforehand which element of `{}` this is, and the loop writes that array; \
             compute the index, and any condition on it, in a `let` outside any closure, from what the loop does not change, \
             or else use a `reduction` clause, `#[acc::atomic]` or `unsafe(independent)`",
            facts.arrays[access.array]
        );
        errors.at(&access.source, message);
    }
    errors.into_result()
}
