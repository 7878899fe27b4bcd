//! Every hand-written gradient against finite differences, and against plain burn operations.

use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::Gradients;
use itertools::Itertools;
use wugbench_datasets::tasks::Task;
use wugbench_datasets::{Protocol, Sampling, generator};

use super::coding::{Coding, Message};
use super::fused::Fused;
use super::optimiser::{Method, Optimiser};
use super::plain::Plain;
use super::{
    Batch, Context, Initialiser, Links, Network, Ops, Recurrence, Signal, Weights, network, production,
    storage,
};
use crate::{Examples, TrainSet, dual_path, prod_srn};

fn random(rows: usize, columns: usize, seed: u64) -> Weights {
    Initialiser::random(&mut generator("weights", &[seed]), 1.0).weights(rows, columns).unwrap()
}

fn inputs(shapes: &[[usize; 2]]) -> Vec<Weights> {
    (0..).zip(shapes).map(|(seed, &[rows, columns])| random(rows, columns, seed)).collect()
}

/// The gradient of each matrix of a module, whether it came dense or row by row.
fn gradients(module: &impl Module, loss: Tensor<2>, fused: &Fused) -> Vec<Vec<f32>> {
    struct Collector<'a>(Gradients, &'a Fused, Vec<Vec<f32>>);
    impl ModuleVisitor for Collector<'_> {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            let dense = param
                .val()
                .grad(&self.0)
                .map(|gradient| storage::Matrix::from_primitive(storage::primitive(gradient)).to_vec());
            self.2.push(
                dense.unwrap_or_else(|| self.1.working.0.borrow()[&param.id].gradient.lock().values.clone()),
            );
        }
    }
    let mut collector = Collector(loss.backward(), fused, Vec::new());
    module.visit(&mut collector);
    collector.2
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    for (actual, expected) in actual.iter().zip_eq(expected) {
        assert!(
            (actual - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{actual} is not {expected}"
        );
    }
}

/// Checks an op on random inputs of the given shapes, through a random projection of its output.
#[track_caller]
fn check_op(shapes: &[[usize; 2]], op: impl Fn(&dyn Ops, &[Weights]) -> Signal) {
    const STEP: f32 = 0.01;
    let inputs = inputs(shapes);
    let fused = Fused::for_training();
    assert_close(&op(&fused, &inputs).values(), &op(&Plain, &inputs).values(), 1e-5);
    let loss = |inputs: &[Weights]| {
        let output = op(&fused, inputs).tensor();
        let [rows, columns] = output.dims();
        (output * random(rows, columns, 99).val().detach()).sum().unsqueeze::<2>()
    };
    for (input, gradient) in gradients(&inputs, loss(&inputs), &fused).iter().enumerate() {
        let nudged = |index: usize, step: f32| {
            let mut inputs = inputs.clone();
            inputs[input] = Param::from_tensor(
                storage::update(inputs[input].val(), |values| values[index] += step).autodiff(),
            );
            storage::read(&loss(&inputs))[0]
        };
        let slopes = (0..shapes[input].iter().product())
            .map(|index| (nudged(index, STEP) - nudged(index, -STEP)) / (2.0 * STEP));
        assert_close(gradient, &slopes.collect_vec(), 2e-3);
    }
}

#[test]
fn each_fused_op_has_the_gradient_of_its_finite_differences() {
    let links = Links::new(4, [(0, 2, 1.0), (0, 0, 0.5), (3, 2, -2.0), (1, 4, 1.0), (3, 2, 1.0)].into_iter());
    for width in [1, 3, 19] {
        check_op(&[[5, width]], |ops, x| ops.sum_rows(&x[0], &links, None));
        check_op(&[[5, width], [5, 1]], |ops, x| ops.sum_rows(&x[0], &links, Some(x[1].val().into())));
        check_op(&[[3, 4], [4, width], [1, width]], |ops, x| ops.linear(x[0].val().into(), &x[1], &x[2]));
        check_op(&[[3, 4], [4, width], [3, width]], |ops, x| {
            ops.add_linear(x[2].val().into(), x[0].val().into(), &x[1])
        });
        check_op(&[[2, width]], |ops, x| ops.drop_out(x[0].val().into(), [7, 200].repeat(width), 64));
        check_op(&[[3, width]], |ops, x| ops.sigmoid((x[0].val() * 3.0).into(), -1.0));
        check_op(&[[3, width]], |ops, x| ops.softmax((x[0].val() * 3.0).into()));
        check_op(&[[3, width]], |ops, x| ops.cross_entropy(x[0].val().into(), &[0, width as u32 - 1, 0]));
    }
    check_op(&[[2, 3]], |ops, x| ops.bind(x[0].val().into(), &links, 2));
    check_op(&[[5, 1]], |ops, x| {
        ops.binary_cross_entropy((x[0].val() * 4.0).into(), -1.0, vec![0.1, 1.0, 0.6])
    });

    // One run of ops that starts from more nodes than burn's node for it can have, and from one twice.
    check_op(&[[2, 3]; 6], |ops, x| {
        let term = |input: usize| ops.sigmoid(x[input].val().into(), 0.0);
        ((term(0) + term(1)) + (term(2) + term(3))) + (term(4) + term(5) + term(4))
    });
    check_op(&[[5, 3]], |ops, x| ops.gather(x[0].val().into(), &links));
    let visible = Links::new(
        3,
        [(0, 0), (0, 1), (1, 2), (2, 1), (2, 2), (2, 3)].into_iter().map(|(to, from)| (to, from, 1.0)),
    );
    check_op(&[[3, 9], [4, 9]], |ops, x| ops.attend(x[0].val().into(), x[1].val().into(), &visible));

    let message = Message::default();
    let steps = Batch::of_sentences(&[(&message, &[1; 4]), (&message, &[1; 2]), (&message, &[1])]).steps;
    check_op(&[[7, 20], [5, 20]], |ops, x| {
        let start = [1, 2].map(|seed| storage::read(&random(3, 5, seed).val()));
        ops.lstm(x[0].val().into(), &x[1], &steps, Some(start)).0
    });
    check_op(&[[7, 20], [5, 20]], |ops, x| ops.lstm(x[0].val().into(), &x[1], &steps, None).0);
    let recur = |ops: &dyn Ops, x: &[Weights], context| {
        let first_context = network::resting_context(3, 5);
        ops.recur(Recurrence {
            drive: x[0].val().into(),
            steady: Some(x[1].val().into()),
            context_to_hidden: &x[2],
            steps: &steps,
            first_context,
            context,
        })
    };
    let shapes = [[7, 5], [3, 5], [5, 5]];
    check_op(&shapes, |ops, x| recur(ops, x, Context::ThroughTime));
    let targets = || [0.0, 1.0, f32::NAN, 1.0, 0.0].repeat(7);
    check_op(&[[7, 5]], |ops, x| ops.squared_error(x[0].val().into(), targets(), 0.0));

    // A truncated or tolerant gradient is not the slope of the loss, so only burn can check it.
    let (x, fused) = (inputs(&shapes), Fused::for_training());
    check_against_plain(&x, &fused, |ops| {
        ops.squared_error(recur(ops, &x, Context::SelfLinked(-0.3)), targets(), 0.4)
    });
}

fn check_against_plain(module: &impl Module, fused: &Fused, loss: impl Fn(&dyn Ops) -> Signal) {
    let [(fused_loss, by_hand), (plain_loss, by_burn)] = [fused as &dyn Ops, &Plain].map(|ops| {
        let loss = loss(ops).tensor();
        (storage::read(&loss).to_vec(), gradients(module, loss, fused))
    });
    assert_close(&fused_loss, &plain_loss, 1e-5);
    for (by_hand, by_burn) in by_hand.iter().zip_eq(&by_burn) {
        assert!(by_burn.iter().any(|&slope| slope != 0.0), "a layer does not learn");
        assert_close(by_hand, by_burn, 1e-4);
    }
}

fn check_network<N: Network>(layers: N::Layers) {
    let protocol =
        Protocol { train_sizes: vec![12], test_size: Some(1), ..Protocol::new(Sampling::Disjoint, 1) };
    let part = protocol.draw(&Task::named("sentences").unwrap().load().unwrap(), 0).unwrap().remove(0).train;
    let train = TrainSet::new(Examples::new(part.iter()), Examples::default(), part.schema().clone());
    let coding = Coding::fit(&train);
    let examples = train
        .inputs
        .iter()
        .zip(&train.targets)
        .map(|(input, target)| (coding.message(input), coding.sentence(target).unwrap()));
    let examples = examples.sorted_by_key(|(_, words)| std::cmp::Reverse(words.len())).collect_vec();
    let batch =
        Batch::of_sentences(&examples.iter().map(|(message, words)| (message, &words[..])).collect_vec());
    let network =
        N::new(&layers, coding.sizes(), &mut Initialiser::random(&mut generator("network", &[]), 1.0))
            .unwrap();

    check_against_plain(&network, &Fused::for_training(), |ops| {
        production::loss(&network, &layers, ops, &batch)
    });
}

#[test]
fn whole_networks_agree_with_plain_burn() {
    for through_time in [false, true] {
        check_network::<prod_srn::ProdSrnNetwork>(prod_srn::Layers { through_time, ..Default::default() });
        for is_linked in [false, true] {
            let layers = dual_path::Layers { through_time, filled_roles: through_time, ..Default::default() };
            check_network::<dual_path::DualPathNetwork>(dual_path::Design {
                layers,
                is_linked,
                lacks_events: false,
            });
        }
    }
}

/// Our weights and those of burn's Adam, after an update on each pair of rows of a table of three.
fn both_adams(method: Method, batches: &[[usize; 2]]) -> [Vec<f32>; 2] {
    let loss = |ops: &dyn Ops, x: &[Weights], rows: [usize; 2]| {
        let hidden = ops.sum_rows(&x[0], &Links::picking(rows.into_iter()), None);
        ops.cross_entropy(ops.linear(hidden, &x[1], &x[2]), &[1, 0]).tensor()
    };
    let start = || inputs(&[[3, 4], [4, 2], [1, 2]]);
    let (ours, mut theirs, fused) = (start(), start(), Fused::for_training());
    let (mut our_adam, mut their_adam) =
        (Optimiser::new(method), AdamConfig::new().with_epsilon(1e-8).init());
    for &rows in batches {
        loss(&fused, &ours, rows).backward();
        our_adam.next_step(0.03, 1).of_working(&fused.working);
        let gradients = GradientsParams::from_grads(loss(&Plain, &theirs, rows).backward(), &theirs);
        theirs = their_adam.step(0.03, theirs, gradients);
    }
    [network::matrices(&ours.valid().map(&mut &fused.working)).concat(), network::matrices(&theirs).concat()]
}

#[test]
fn adam_steps_as_burns_does_and_leaves_unused_rows_alone() {
    let [ours, theirs] = both_adams(Method::Adam, &[[0, 2]; 5]);
    assert_close(&ours, &theirs, 1e-4);
    let [once, _] = both_adams(Method::Adam, &[[0, 1]]);
    let [later, _] = both_adams(Method::Adam, &[[0, 1], [0, 2], [0, 2]]);
    assert!(later[..4] != once[..4] && later[4..8] == once[4..8]);
}

#[test]
fn dense_adam_steps_as_burns_does_whichever_rows_are_used() {
    let [ours, theirs] = both_adams(Method::DenseAdam, &[[0, 1], [0, 2], [2, 2], [0, 2], [1, 0]]);
    assert_close(&ours, &theirs, 1e-4);
}

#[test]
fn bounded_momentum_cuts_the_summed_gradient_and_keeps_moving() {
    // The loss (w - 5)² starts at w = 0, so the summed gradient of -10 is cut to -1. The steps are
    // 0.1, then 0.1 + 0.9 * 0.1. With a target of 0.1, the gradient of -0.2 is left as it is.
    let after = |ops, target: f32, steps: usize| {
        let start: Vec<Weights> =
            vec![burn::module::Param::from_tensor(super::storage::matrix(vec![0.0], [1, 1]).autodiff())];
        let mut trainer = super::Trainer::new(start, Method::BoundedMomentum, ops);
        for _ in 0..steps {
            let loss = |weights: &Vec<Weights>, ops: &dyn Ops| {
                ops.squared_error(
                    ops.sum_rows(&weights[0], &Links::picking([0].into_iter()), None),
                    vec![target],
                    0.0,
                )
            };
            trainer.update(0.1, 4, loss).unwrap();
        }
        network::matrices(&trainer.network())[0][0]
    };
    for ops in [super::OpsKind::Fused, super::OpsKind::Plain] {
        assert_close(&[after(ops, 5.0, 1), after(ops, 5.0, 2), after(ops, 0.1, 1)], &[0.1, 0.29, 0.02], 1e-5);
    }
}
