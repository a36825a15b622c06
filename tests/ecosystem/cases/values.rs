use conform::conform;
use glam::{Mat3, Mat4, Quat, Vec3, Vec3A, Vec4};
use jacc::acc;
use nalgebra::{Matrix3, Vector3};
use num_complex::Complex64;
use num_traits::Float;

#[conform]
fn complex_numbers() -> (Vec<Complex64>, Complex64, Complex64) {
    let (turn, mut total) = (Complex64::i(), Complex64::new(0.5, 0.0));
    let mut z: Vec<_> = (0..300).map(|k| Complex64::new(k.into(), 3.0)).collect();
    #[acc::parallel(reduction(+: total))]
    for z in &mut z {
        *z = (*z * *z * turn).conj();
        total += *z;
        total -= turn;
    }
    #[acc::parallel]
    let sum = z.iter().map(|z| z * 2.0).sum();
    (z, total, sum)
}

#[conform]
fn glam_vectors() -> (Vec<Vec3>, Vec<Vec3A>, Vec3) {
    let mut points: Vec<_> = (0..100).map(|k| Vec3::new(k as f32, 1.0, -2.0)).collect();
    let (mut wide, mut corner) = (vec![Vec3A::ONE; 100], Vec3::MIN);
    let (matrix, shift) = (Mat3::from_diagonal(Vec3::new(2.0, 4.0, 0.5)), Vec3::Y);
    #[acc::parallel(reduction(max: corner))]
    for i in 0..100 {
        points[i] = (matrix * points[i]).cross(shift) + shift[1];
        wide[i] = (wide[i] * points[i].length()).min(Vec3A::splat(50.0));
        wide[i].x += wide[i].dot(Vec3A::Z);
        corner = corner.max(points[i]);
    }
    (points, wide, corner)
}

#[conform]
fn glam_values_that_use_sse() -> (Vec<[Vec4; 4]>, Vec<u32>) {
    let odd = [f32::NAN, -0.0, 0.0, 2.5, -3.5, 3e9, -3e9, f32::INFINITY, 0.49];
    let x: Vec<_> =
        (0..81).map(|k| Vec4::new(odd[k % 9], odd[k / 9], k as f32 - 40.5, 1.0)).collect();
    let (mut out, mut masks) = (vec![[Vec4::ZERO; 4]; 81], vec![0; 81]);
    let matrix = Mat4::from_quat(Quat::from_xyzw(0.5, 0.5, 0.5, 0.5));
    #[acc::parallel]
    for (i, &a) in x.iter().enumerate() {
        let b = x[80 - i];
        out[i] = [a.min(b), a.max(b), a.floor() + b.round(), matrix.transpose() * a];
        masks[i] =
            a.cmple(b).bitmask() | a.cmpne(b).bitmask() << 4 | a.is_nan_mask().bitmask() << 8;
    }
    (out, masks)
}

#[conform]
fn nalgebra_vectors() -> (Vec<Vector3<f64>>, Vector3<f64>) {
    let mut points: Vec<_> = (0..100).map(|k| Vector3::new(f64::from(k), 1.0, -2.0)).collect();
    let (matrix, mut centre) =
        (Matrix3::new(1.0, 2.0, 0.0, 0.0, 1.0, 3.0, 4.0, 0.0, 1.0), Vector3::zeros());
    #[acc::parallel(reduction(+: centre))]
    for i in 0..100 {
        points[i] = matrix * points[i];
        points[i].x += matrix[(0, 1)] + points[i].norm_squared();
        for axis in 0..3 {
            points[i][axis] -= 1.0;
        }
        centre += points[i];
    }
    (points, centre)
}

#[conform]
fn a_bound_of_num_traits() -> (f32, f64) {
    #[acc::parallel]
    fn norm<T: Float + Send + Sync>(x: &[T]) -> T {
        let (mut sum, mut most) = (T::zero(), T::neg_infinity());
        for &x in x {
            sum = sum + x * x;
            most = most.max(x.abs());
        }
        sum.sqrt() + most
    }
    (norm(&[3.0; 100]), norm(&[-0.5; 999]))
}

#[conform]
fn seeded_generators() -> (u32, Vec<f32>) {
    let (mut inside, mut out) = (0, vec![0.0; 200]);
    #[acc::parallel]
    for (i, out) in out.iter_mut().enumerate() {
        let mut rng = fastrand::Rng::with_seed(i as u64);
        let (x, y) = (rng.f64(), f64::from(rng.i32(-99..100)) / 100.0);
        inside += u32::from(x * x + y * y < 1.0);
        *out = rng.f32();
    }
    (inside, out)
}
