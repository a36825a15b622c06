//! The kernels and the programs. Each has its data, its jacc version and its rayon version here,
//! and its other versions under `peers/`.

mod black_scholes;
mod cg;
mod ep;
mod fdtd;
pub mod himeno;
mod histogram;
mod hydro;
mod jacobi;
mod lattice_boltzmann;
mod mandelbrot;
mod matrix_product;
mod mg;
#[path = "../../../../examples/common/nas_random.rs"]
mod nas_random;
mod nbody;
mod rows;
pub mod stream;
mod transpose;

use crate::Result;
use crate::options::Options;
use crate::peers::Field;
use crate::section::{Device, Message, Section};
use crate::timing::{Pace, race};
use crate::workload::Workload;

pub static ALL: [Workload; 22] = [
    stream::COPY,
    stream::MUL,
    stream::ADD,
    stream::TRIAD,
    stream::DOT,
    black_scholes::BLACK_SCHOLES,
    black_scholes::FAST,
    mandelbrot::MANDELBROT,
    histogram::HISTOGRAM,
    transpose::TRANSPOSE,
    matrix_product::MATRIX_PRODUCT,
    matrix_product::FAST,
    ep::EP,
    jacobi::JACOBI,
    himeno::HIMENO,
    fdtd::FDTD,
    lattice_boltzmann::LATTICE_BOLTZMANN,
    nbody::NBODY,
    nbody::FAST,
    cg::CG,
    mg::MG,
    hydro::HYDRO,
];

pub fn of(section: Section) -> impl Iterator<Item = &'static Workload> {
    let suits_device =
        move |workload: &Workload| section.device == Device::Gpu || !workload.fast_math;
    ALL.iter().filter(move |workload| workload.group == section.group && suits_device(workload))
}

pub fn measure(section: Section, options: &Options) -> Result {
    let Section { device, group } = section;
    let workloads: Vec<_> =
        of(section).filter(|workload| options.chooses(group, workload.name)).collect();
    let field = Field::prepare(&options.peers(device), device, &workloads)?;
    Message::start(field.descriptions());

    let pace = Pace::new(section, options);
    for workload in workloads {
        for class in options.classes(section) {
            let problem = workload.problem(device, class);
            let (mut jacc, mut rivals) =
                ((workload.jacc)(&problem), field.rivals(workload, &problem)?);
            let (sizes, work) = (problem.sizes, (workload.work)(&problem));
            drop(problem);
            Message::result(
                workload.name,
                class,
                sizes,
                Some(work),
                race(&mut *jacc, &mut rivals, pace),
            );
        }
    }
    Ok(())
}
