//! JSON as other programs write it.

use tolmach_core::lenient;

#[test]
fn any_utf16_reads_as_the_standard_library_decodes_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces: [(&str, &[u16]); 7] = [
        (r"\ud83d", &[0xd83d]),
        (r"\uDE00", &[0xde00]),
        (r"\ud55c", &[0xd55c]),
        (r"\\", &[0x5c]),
        (r#"\""#, &[0x22]),
        ("ud83d", &[0x75, 0x64, 0x38, 0x33, 0x64]),
        ("1.0", &[0x31, 0x2e, 0x30]),
    ];
    for _ in 0..2000 {
        let chosen: Vec<_> = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let written: String = chosen.iter().map(|piece| piece.0).collect();
        let units: Vec<u16> = chosen.iter().flat_map(|piece| piece.1).copied().collect();
        let read: (String, u8) = lenient::from_str(&format!("\u{feff}[\"{written}\", 7.0]")).unwrap();
        assert_eq!(read, (String::from_utf16_lossy(&units), 7), "{written}");
    }
}

#[test]
fn only_whole_numbers_become_integers() {
    for (written, plain) in
        [("100.0", "100"), ("-1.00", "-1"), ("1.5E3", "1500"), ("9007199254740993.0", "9007199254740993")]
    {
        assert_eq!(lenient::integer(written).unwrap(), plain);
    }
    for other in ["100", "1.5", "1e-1", "1e300", "\"1.0\"", "true", "[1.0]"] {
        assert_eq!(lenient::integer(other), None, "{other}");
    }
}
