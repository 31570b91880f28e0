missions: {leave: x == 4}
