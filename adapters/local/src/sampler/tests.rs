use super::*;

fn plain() -> Settings {
    Settings { temperature: 1.0, min_p: 0.0, repeat_penalty: 1.0, ..Settings::default() }
}

/// How often each token is drawn, in percent, when their chances are a half, three tenths, 15 % and 5 %.
fn shares(settings: Settings) -> [f32; 4] {
    const DRAWS: usize = 10_000;
    let mut sampler = Sampler::new(settings, Some(1), &[]);
    let mut shares = [0.0; 4];
    for _ in 0..DRAWS {
        let token = sampler.choose([0.15_f32, 0.5, 0.05, 0.3].map(f32::ln).into()).unwrap();
        shares[token as usize] += 100.0 / DRAWS as f32;
    }
    shares
}

#[test]
fn each_sampler_gives_its_distribution() {
    let cases = [
        (plain(), [15.0, 50.0, 5.0, 30.0]),
        (Settings { temperature: 0.0, ..plain() }, [0.0, 100.0, 0.0, 0.0]),
        (Settings { temperature: 0.5, ..plain() }, [6.2, 68.5, 0.7, 24.7]),
        (Settings { top_k: 2, ..plain() }, [0.0, 62.5, 0.0, 37.5]),
        (Settings { top_p: 0.9, ..plain() }, [15.8, 52.6, 0.0, 31.6]),
        (Settings { top_p: 0.0, ..plain() }, [0.0, 100.0, 0.0, 0.0]),
        (Settings { min_p: 0.5, ..plain() }, [0.0, 62.5, 0.0, 37.5]),
    ];
    for (settings, expected) in cases {
        let found = shares(settings.clone());
        let is_near = |(found, expected): (&f32, f32)| (found - expected).abs() <= expected.min(1.5);
        assert!(found.iter().zip(expected).all(is_near), "{settings:?} gave {found:?}");
    }
}

#[test]
fn penalties_move_the_choice_on() {
    let greedy = || Settings { temperature: 0.0, ..plain() };
    let choices = |settings, logits: [f32; 3]| {
        let mut sampler = Sampler::new(settings, None, &[0]);
        [(); 4].map(|()| sampler.choose(logits.into()).unwrap())
    };
    assert_eq!(choices(Settings { presence_penalty: 1.5, ..greedy() }, [4.0, 3.0, 2.0]), [0, 1, 0, 0]);
    assert_eq!(choices(Settings { frequency_penalty: 1.5, ..greedy() }, [4.0, 3.0, 2.0]), [0, 1, 0, 2]);
    assert_eq!(choices(Settings { repeat_penalty: 3.0, ..greedy() }, [4.0, 3.0, 2.0]), [1, 2, 0, 0]);
    assert_eq!(
        choices(Settings { repeat_penalty: 3.0, repeat_last_n: 1, ..greedy() }, [-2.0, -3.0, -4.0]),
        [1, 0, 1, 0]
    );
}
