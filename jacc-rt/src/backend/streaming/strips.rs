//! Runs a kernel a strip at a time with buffers for its outputs, and sends those past the caches.

use std::mem::MaybeUninit;

use jacc_kernels::{Extent, RawView, Worker};
use smallvec::SmallVec;

use super::{LINE, MOST_OUTPUTS, Output};
use crate::backend::Job;
use crate::erased::Results;
use crate::fusion::boxes::{Block, for_each_row};
use crate::memory::BUFFER_ALIGN;

/// With longer strips, the reads of one and the writes of the one before overlap less.
const STRIP_BYTES: usize = 1024;

/// It has room for a strip at any offset from a boundary that suits all elements.
#[repr(C, align(256))]
struct Buffer([MaybeUninit<u8>; LINE * LINE + BUFFER_ALIGN]);

const _: () = assert!(align_of::<Buffer>() == BUFFER_ALIGN && STRIP_BYTES <= LINE * LINE / 2);

/// An output, as a thread works through a row.
struct Stream {
    views: SmallVec<usize, 2>,
    origin: *mut u8,
    width: usize,
    /// That of the next strip.
    offset: usize,
    buffer: *mut u8,
}

impl Stream {
    fn destination(&self) -> *mut u8 {
        self.origin.wrapping_add(self.offset)
    }

    /// Where the kernel is to write the next strip. It is aligned as the destination is.
    fn source(&self) -> *mut u8 {
        self.buffer.wrapping_add(self.destination().addr() % BUFFER_ALIGN)
    }
}

/// Runs the iterations in `space` on this thread. After a panic, each element is whole, old or new.
///
/// # Safety
///
/// `views` must be as [`jacc_kernels::Views::new`] requires, and the job's outputs those of its loop.
pub unsafe fn run(job: &Job, space: &[Extent], views: &[RawView], worker: Worker) {
    let mut buffers = MaybeUninit::<[Buffer; MOST_OUTPUTS]>::uninit();
    let buffers = buffers.as_mut_ptr().cast::<Buffer>();
    let stream = |(output, number): (&Output, usize)| Stream {
        views: output.views().collect(),
        origin: views[output.views().next().expect("it is written")].origin,
        width: output.width(),
        offset: 0,
        buffer: buffers.wrapping_add(number).cast(),
    };
    let streams = job.streamed.iter().zip(0..MOST_OUTPUTS).map(stream);
    let streams = &mut streams.collect::<SmallVec<_, MOST_OUTPUTS>>()[..];
    let widest = streams.iter().map(|it| it.width).max().expect("there are outputs");
    // No output is wider than a line, so this many iterations fit in a buffer.
    let side = (STRIP_BYTES / widest).next_multiple_of(LINE) as i64;
    let (views, strip) = (&mut SmallVec::<_, 16>::from(views)[..], &mut Block::from(space)[..]);
    let (last, mut results, _fence) = (space.len() - 1, Results::UNSET, Fence);
    for_each_row(space, |row| {
        streams
            .iter_mut()
            .zip(job.streamed)
            .for_each(|(it, output)| it.offset = output.offset(row));
        strip.copy_from_slice(row);
        // The first strip ends where a line does, if any can, and then so do the rest.
        let (first, width) = (streams[0].destination().addr(), streams[0].width);
        let head = (1..=LINE).find(|count| (first + count * width).is_multiple_of(LINE));
        strip[last].end = row[last].end.min(row[last].start + head.map_or(side, |it| it as i64));
        while strip[last].count() > 0 {
            for it in &*streams {
                it.views
                    .iter()
                    .for_each(|&view| views[view].origin = it.source().wrapping_sub(it.offset));
            }
            // SAFETY: through an output's views, the strip only writes its run, which the buffer has
            // room for. The caller vouches for the others.
            unsafe { job.kernel.run(strip, views, worker, job.skipped_parts, &mut results) };
            for it in &mut *streams {
                let bytes = strip[last].count() as usize * it.width;
                // SAFETY: those are the strip's own elements, and nothing reads them before the fence.
                unsafe { send(it.source(), it.destination(), bytes) };
                it.offset += bytes;
            }
            let start = strip[last].end;
            strip[last] = Extent { start, end: row[last].end.min(start + side) };
        }
    });
}

/// Copies any bytes, padding too. Whole lines go past the caches.
///
/// # Safety
///
/// Both ends must be valid, apart and aligned alike, and `to` not be used again before a [`Fence`].
#[inline]
unsafe fn send(from: *const u8, to: *mut u8, bytes: usize) {
    let start = (to.addr().wrapping_neg() % LINE).min(bytes);
    let end = bytes - (bytes - start) % LINE;
    // SAFETY: the caller vouches for both ends, and the lines are aligned.
    unsafe {
        for edge in [0..start, end..bytes].into_iter().filter(|it| !it.is_empty()) {
            to.add(edge.start).copy_from_nonoverlapping(from.add(edge.start), edge.len());
        }
        (start..end).step_by(LINE).for_each(|line| send_line(from.add(line), to.add(line)));
    }
}

#[inline(always)]
unsafe fn send_line(from: *const u8, to: *mut u8) {
    // SAFETY: the caller vouches for the lines. The intrinsics would take padding for integers.
    unsafe {
        std::cfg_select! {
            target_arch = "x86_64" => std::arch::asm!(
                ".irp offset, 0, 16, 32, 48",
                "movaps {lane}, [{from} + \\offset]",
                "movntps [{to} + \\offset], {lane}",
                ".endr",
                from = in(reg) from,
                to = in(reg) to,
                lane = out(xmm_reg) _,
                options(nostack, preserves_flags),
            ),
            _ => to.copy_from_nonoverlapping(from, LINE),
        }
    }
}

/// Dropping it puts the non-temporal stores before all later ones, such as those that end a launch.
struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        }
    }
}
